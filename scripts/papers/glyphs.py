"""A synthetic stand-in for the EML paper's character pairs, which are not public."""

from functools import cache

import numpy as np
from matplotlib import font_manager
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from speakerver.util.arrays import Bools, Floats

# A mismatch is always between look-alikes, as in a document where simple template matching fails.
_LOOK_ALIKES = ("ceo", "hb", "nu", "il", "ft", "as", "vy", "pq")
_SIZE, _OVERSAMPLING = 24, 4


def glyph_pairs(count: int, rng: Generator) -> tuple[Floats, Floats]:
    """Return four match features of each pair, and 1 where both glyphs are the same letter."""
    same = rng.permutation(count) % 2
    letters = [rng.choice(list(_LOOK_ALIKES[rng.integers(len(_LOOK_ALIKES))]), 2, replace=False) for _ in same]
    features = [
        _features(_scanned(a, rng), _scanned(a if match else b, rng))
        for (a, b), match in zip(letters, same, strict=True)
    ]
    return np.array(features), same.astype(float)


@cache
def _printed(letter: str) -> Floats:
    side = _SIZE * _OVERSAMPLING
    image = Image.new("L", (side, side))
    font = ImageFont.truetype(font_manager.findfont("DejaVu Serif"), int(0.7 * side))
    ImageDraw.Draw(image).text((side / 2, side / 2), letter, 255, font, "mm")
    return np.asarray(ndimage.gaussian_filter(np.asarray(image) / 255, _OVERSAMPLING / 2))


def _scanned(letter: str, rng: Generator) -> Bools:
    top, left = rng.integers(_OVERSAMPLING, size=2)
    ink = _printed(letter)[top::_OVERSAMPLING, left::_OVERSAMPLING] + rng.normal(0, 0.07, (_SIZE, _SIZE)) > rng.normal(
        0.36, 0.03
    )
    return np.asarray(np.roll(ink, np.round(_SIZE / 2 - np.array(ndimage.center_of_mass(ink))).astype(int), (0, 1)))


def _features(first: Bools, second: Bools) -> list[float]:
    """Return the weighted XOR count, and the differences in size, in black pixels and in holes."""
    errors = (first ^ second).astype(float)
    weighted = (errors * ndimage.convolve(errors, np.ones((3, 3)))).sum()
    size = sum(abs(int(first.any(axis).sum()) - int(second.any(axis).sum())) for axis in (0, 1))
    return [
        weighted / 100,
        size / 4,
        abs(int(first.sum()) - int(second.sum())) / 20,
        abs(ndimage.label(~first)[1] - ndimage.label(~second)[1]),
    ]
