"""The inner loops: the networks, and the trainer and the metrics beside scikit-learn."""

import warnings
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.metrics import roc_curve
from sklearn.neural_network import MLPClassifier

from scripts.benchmarks.timing import milliseconds
from scripts.tables import print_table
from speakerver.audio.spectrum import BANDS, FRAMES_PER_SECOND
from speakerver.mlp.network import Network
from speakerver.mlp.settings import PUBLISHED
from speakerver.mlp.trainer import train
from speakerver.packs import archive
from speakerver.scoring.roc import Curve
from speakerver.util import files

PATTERNS, EPOCHS, SCORES = 580, 300, 10_000_000


def trainer() -> None:
    rng = np.random.default_rng(0)
    desired = rng.integers(2, size=PATTERNS).astype(np.float32)
    patterns = (rng.normal(0, 0.5, (PATTERNS, 50)) + 0.1 * desired[:, None]).astype(np.float32)
    start, every_pattern = Network.random(50, rng), replace(PUBLISHED, objective=0, epoch_limit=EPOCHS)
    theirs = MLPClassifier(
        (2,), "logistic", solver="sgd", batch_size=200, max_iter=EPOCHS, n_iter_no_change=EPOCHS, random_state=0
    )
    with warnings.catch_warnings(action="ignore"):
        times = {
            "Our kernel, online, with no skipping": milliseconds(
                lambda: train(start, patterns, desired, every_pattern), 15
            ),
            "scikit-learn's `MLPClassifier`, batches of 200": milliseconds(lambda: theirs.fit(patterns, desired), 5),
        }
    print_table(
        "Training a 50-2-1 MLP",
        ["", "ns per pattern"],
        [[name, f"{1e6 * t / PATTERNS / EPOCHS:.0f}"] for name, t in times.items()],
    )


def networks() -> None:
    front_end = archive.load(files.BUNDLED_PACK).front_end
    power = np.random.default_rng(0).random((3 * FRAMES_PER_SECOND, BANDS), np.float32)
    each = {"Speech detector": front_end.detector, "Screen": front_end.screen, "Encoder": front_end.encoder.network}
    rows = [[name, f"{milliseconds(partial(one.run, power), 101) / 3:.2f}"] for name, one in each.items() if one]
    print_table("The bundled networks on one core", ["", "ms per audio second"], rows)


def metrics() -> None:
    rng = np.random.default_rng(0)
    is_target = rng.random(SCORES) < 0.5
    scores = rng.normal(3 * is_target)

    def ours() -> tuple[float, float]:
        curve = Curve.of(scores, is_target)
        return curve.eer, curve.min_dcf

    times = {
        "Our EER and minDCF": milliseconds(ours, 1),
        "scikit-learn's `roc_curve`": milliseconds(lambda: roc_curve(is_target, scores), 1),
    }
    print_table(
        "Ten million scores, half of them targets",
        ["", "Seconds"],
        [[name, f"{t / 1000:.2f}"] for name, t in times.items()],
    )
