"""Synthesise the demo's clips with Piper: pip install piper-tts huggingface_hub soundfile, then run this."""

from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice

FOLDER = Path(__file__).parents[1] / "corpora" / "demo"
VOICES = {
    "alice": "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "bob": "en/en_US/john/medium/en_US-john-medium",
    "carol": "en/en_GB/cori/high/en_GB-cori-high",
}
SENTENCES = [
    "The ferry leaves the harbour at seven, so we should have breakfast early and walk down together.",
    "A yellow bicycle was leaning against the garden wall, and nobody knew whose it was.",
    "Please measure the kitchen window again before you order the new curtains on Thursday.",
    "Good morning, I would like to check the balance of my savings account.",
]


def main() -> None:
    for name, path in VOICES.items():
        model, config = (
            hf_hub_download("rhasspy/piper-voices", f"{path}.{suffix}") for suffix in ("onnx", "onnx.json")
        )
        voice = PiperVoice.load(model, config)
        (FOLDER / name).mkdir(parents=True, exist_ok=True)
        for number, sentence in enumerate(SENTENCES, start=1):
            samples = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(sentence)])
            samples = soxr.resample(0.5 * samples, voice.config.sample_rate, 16_000)
            soundfile.write(FOLDER / name / f"{number}.ogg", samples, 16_000, compression_level=0.3)


if __name__ == "__main__":
    main()
