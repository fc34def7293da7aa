"""The peers, as bare scripts that import nothing of speakerver's.

python peers.py (ENCODER.onnx | resemblyzer) enroll STORE.npy AUDIO...
python peers.py (ENCODER.onnx | resemblyzer) verify STORE.npy AUDIO
python peers.py (ENCODER.onnx | resemblyzer) evaluate ENROLL_LIST TRIAL_LIST SCORES
"""

import os
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

type Embed = Callable[[Any], Any]


def onnx_encoder(model: str) -> Embed:
    import kaldi_native_fbank
    import onnxruntime
    import soundfile

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, settings)
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither, options.mel_opts.num_bins = 0, 80

    def embed(path: str) -> Any:
        samples, rate = soundfile.read(path, dtype="float32")
        bank = kaldi_native_fbank.OnlineFbank(options)
        bank.accept_waveform(rate, samples.tolist())
        features = np.array([bank.get_frame(number) for number in range(bank.num_frames_ready)], np.float32)
        embedding = session.run(None, {session.get_inputs()[0].name: (features - features.mean(axis=0))[None]})[0][0]
        return embedding / np.linalg.norm(embedding)

    return embed


def resemblyzer_encoder() -> Embed:
    from resemblyzer import VoiceEncoder, preprocess_wav

    os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"  # its makers saved it in a format from before torch 1.6
    encoder = VoiceEncoder("cpu", verbose=False)
    return lambda path: encoder.embed_utterance(preprocess_wav(path))


def enrolled(embed: Embed, paths: list[Any]) -> Any:
    total = np.sum([embed(path) for path in paths], axis=0)
    return total / np.linalg.norm(total)


def evaluate(embed: Embed, enroll_list: str, trial_list: str, scores: str) -> None:
    folder = os.path.dirname(trial_list)
    embed_name = cache(lambda name: embed(os.path.join(folder, name)))
    with open(enroll_list) as lines:
        models = {model: enrolled(embed_name, clips) for model, *clips in map(str.split, lines)}
    with open(trial_list) as lines, open(scores, "w") as output:
        for model, test, _ in map(str.split, lines):
            print(model, test, models[model] @ embed_name(test), file=output)


def main(encoder: str, action: str, *arguments: str) -> None:
    embed = resemblyzer_encoder() if encoder == "resemblyzer" else onnx_encoder(encoder)
    if action == "enroll":
        np.save(arguments[0], enrolled(embed, list(arguments[1:])))
    elif action == "verify":
        print(np.load(arguments[0]) @ embed(arguments[1]))
    else:
        evaluate(embed, *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
