"""The manifest of pack format 1, in today's terms. The pack keeps its id and gives the same scores."""

from dataclasses import asdict
from typing import Any

from speakerver.encoders.features import COMPACT, FILTERBANK, THREE_D_SPEAKER, WESPEAKER
from speakerver.encoders.segments import UNCUT, Segmentation

_FEATURES = {None: FILTERBANK, "compact": COMPACT, "wespeaker": WESPEAKER, "3d-speaker": THREE_D_SPEAKER}
_MEASURES = ("shortness", "narrowness", "noisiness", "magnitude")
_QUALITY_TERMS = [
    *(f"{side}_{measure}" for side in ("enrolled", "test") for measure in _MEASURES),
    *(f"enrolled_{measure}*test_{measure}" for measure in _MEASURES),
]
_TERMS = [
    *("mlp", "cosine", "as_norm", "enrolled_crowding", "test_crowding"),
    *_QUALITY_TERMS,
    *(f"{term}*as_norm" for term in _QUALITY_TERMS),
]
# Format 1 weighed four times the magnitude, and a fifth of AS-norm where that scales another term.
_MAGNITUDE_SCALE, _AS_NORM_SCALE = 4, 0.2
_USUAL_DEVIATION, _COSINE_PER_SIMILARITY, _LEAST_SLOPE = 0.05, 0.75, 8.0
# These calibrations never met one real channel on both sides. In units of similarity:
_STRICTNESS = {
    "enrolled_narrowness*test_narrowness": 0.25,
    "enrolled_dullness": 0.22,
    "test_fullness": 0.07,
    "test_oddness": 0.35,
}
# That network's strangers lie closer together than the cohort's rule expects.
_COMPACT_SURCHARGE = -0.09


def migrated(manifest: dict[str, Any]) -> dict[str, Any]:
    recipe, old = manifest["recipe"], manifest["calibration"]
    weights = {term: weight * _scale(term) for term, weight in zip(_TERMS, old["weights"], strict=True)}
    slope = max(_LEAST_SLOPE, _COSINE_PER_SIMILARITY * (weights["cosine"] + weights["as_norm"] / _USUAL_DEVIATION))
    magnitudes = sorted(bound / _MAGNITUDE_SCALE for bound in old["strangeness_range"])
    return manifest | {
        "front_end": {
            "name": manifest["front_end"],
            "features": asdict(_FEATURES[recipe]),
            "segmentation": asdict(Segmentation(600, is_short=False) if recipe else UNCUT),
            "augments_enrollment": False,
        },
        "calibration": {
            "weights": weights,
            "bias": old["bias"],
            "slope": slope,
            "crowding_weight": 0.5,
            "fars": old["fars"],
            "thresholds": old["thresholds"],
            "strictness": {term: slope * weight for term, weight in _STRICTNESS.items()},
            "cohort_surcharge": _COMPACT_SURCHARGE if recipe == "compact" else 0.0,
            "ranges": {"enrolled_magnitude": magnitudes, "test_magnitude": magnitudes},
        },
    }


def _scale(term: str) -> float:
    return float(_MAGNITUDE_SCALE ** term.count("magnitude")) * (_AS_NORM_SCALE if "*as_norm" in term else 1)
