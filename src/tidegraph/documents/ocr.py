"""The words in a picture of a page, by RapidOCR. It is an extra, and its models come in its own package."""

import math
from functools import cache
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tidegraph.schema.errors import Unreadable

HOW_TO_INSTALL = 'install the `ocr` extra where the worker runs (`uv sync --extra ocr`, or `pip install ".[ocr]"`)'
ILLEGIBLE = "[illegible]"
"""Stands for words that the engine is unsure of. To drop them would make a table's cell look blank."""

# Text is looked for in a copy of at most so many pixels, which bounds memory. It is read from the picture itself.
_SEARCHED_PIXELS = 3_100_000
# The engine enlarges a picture until its shorter side is this long, however long that makes the other.
_SHORTEST_SIDE = 736
_LEAST_CONFIDENCE, _SURE = 0.7, 0.98
# Parts of a run's height that are cut from its top and bottom for further readings. A slanted run is boxed too high.
_TRIMS = ((0.1, 0.1), (0.15, 0))
_LIKE_A_DOLLAR = {"$", "S", "s", "§"}
# A run of words this many times as long as it is high shows which way the lines go.
_LINE_SHAPE = 3
_SAMPLED_LINES = 5
# Degrees. Less than this moves no word into another row.
_LEAST_SLANT = 0.1

_Corners = NDArray[np.float64]
"""Four corners, each x and y, for each run of words."""


class ScannedText(NamedTuple):
    """A run of words, and its place in pixels."""

    text: str
    left: float
    top: float
    right: float
    bottom: float


def is_available() -> bool:
    return find_spec("rapidocr") is not None


def read_words(image: Image.Image) -> list[ScannedText]:
    """Return the runs of words from top to bottom, or none if the picture has no legible text.

    A page that is slanted, on its side or upside down is read upright, and the places are those on the upright page.
    """
    image = on_white(image)
    corners = _find_text(image)
    if not len(corners):
        return []
    image, corners = _turned(image, corners, _slant(corners))
    if _is_upside_down(image, corners):
        image, corners = _turned(image, corners, 180)
    found = [ScannedText(text, *box) for box in _boxes(corners) if (text := _read(image.crop(box)))]
    if all(run.text == ILLEGIBLE for run in found):
        return []
    return sorted(found, key=lambda run: (run.top, run.left))


@cache
def _engine() -> Any:
    if not is_available():
        raise Unreadable(f"it takes OCR to read it: {HOW_TO_INSTALL}")
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "error",
            "Global.use_cls": False,
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "Det.max_candidates": 10_000,  # A dense table has more cells than the 1,000 after which it would stop.
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,  # Pages are read side by side.
        }
    )


def on_white(image: Image.Image) -> Image.Image:
    """Return the picture in RGB, as it looks on paper. A plain conversion blackens what is clear, and clips 16 bits."""
    if image.mode.startswith(("I", "F")):
        levels = np.asarray(image, dtype=np.float32)
        image = Image.fromarray((levels * (255 / (float(levels.max()) or 1))).clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _find_text(image: Image.Image) -> _Corners:
    longest = _SEARCHED_PIXELS / _SHORTEST_SIDE
    scale = min(1, math.sqrt(_SEARCHED_PIXELS / (image.width * image.height)), longest / max(image.size))
    width, height = (max(1, round(side * scale)) for side in image.size)
    searched = Image.new("RGB", (max(width, _SHORTEST_SIDE), max(height, _SHORTEST_SIDE)), "white")
    searched.paste(image.resize((width, height), Image.Resampling.LANCZOS))
    boxes = getattr(_engine()(searched, use_det=True, use_rec=False), "boxes", None)
    return np.empty((0, 4, 2)) if boxes is None else np.asarray(boxes, dtype=np.float64) / scale


def _slant(corners: _Corners) -> float:
    """Return the degrees by which the lines run clockwise of level, from -45 to 135."""
    sides = np.stack([corners[:, 1] - corners[:, 0], corners[:, 3] - corners[:, 0]], axis=1)
    lengths = np.linalg.norm(sides, axis=2)
    lines = lengths.max(axis=1) >= _LINE_SHAPE * lengths.min(axis=1)
    if not lines.any():
        return 0
    along = sides[np.arange(len(sides)), lengths.argmax(axis=1)][lines]
    angles = (np.degrees(np.arctan2(along[:, 1], along[:, 0])) + 45) % 180 - 45
    # A short run is often boxed level whatever its slant, so the long ones count for most.
    weights = lengths.max(axis=1)[lines] ** 2
    return float(np.quantile(angles, 0.5, weights=weights, method="inverted_cdf"))


def _turned(image: Image.Image, corners: _Corners, degrees: float) -> tuple[Image.Image, _Corners]:
    """Turn both anticlockwise. On a page that slants by one degree, a figure is level with the next row's label."""
    if abs(degrees) < _LEAST_SLANT:
        return image, corners
    turned = image.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return turned, (corners - np.array(image.size) / 2) @ [[cos, -sin], [sin, cos]] + np.array(turned.size) / 2


def _is_upside_down(image: Image.Image, corners: _Corners) -> bool:
    longest = sorted(_boxes(corners), key=lambda box: box[0] - box[2])[:_SAMPLED_LINES]
    starts = [
        image.crop((left, top, min(right, left + 10 * (bottom - top)), bottom)) for left, top, right, bottom in longest
    ]
    as_it_is = sum(_recognise(start)[1] for start in starts)
    return sum(_recognise(start.rotate(180))[1] for start in starts) > as_it_is + 0.05 * len(starts)


def _boxes(corners: _Corners) -> list[tuple[int, int, int, int]]:
    bounds = np.hstack([np.floor(corners.min(axis=1)), np.ceil(corners.max(axis=1))]).astype(int)
    return [(left, top, right, bottom) for left, top, right, bottom in bounds.tolist()]


def _read(line: Image.Image) -> str:
    """Read it three times if the first is unsure, and take what has most weight: a comma is easily read as a point."""
    readings = [_recognise(line)]
    if readings[0][1] >= _SURE:
        return readings[0][0]
    for top, bottom in _TRIMS:
        readings.append(_recognise(line.crop((0, top * line.height, line.width, (1 - bottom) * line.height))))
    if all(text in _LIKE_A_DOLLAR and confidence < _SURE for text, confidence in readings):
        return "$"  # A table's sign stands alone, with no neighbour to tell it by.
    best = max(readings, key=lambda one: (sum(weight for text, weight in readings if text == one[0]), one[1]))
    return best[0] if best[1] >= _LEAST_CONFIDENCE or not best[0] else ILLEGIBLE


def _recognise(line: Image.Image) -> tuple[str, float]:
    read = _engine()(line, use_det=False, use_rec=True)
    return (read.txts[0].strip(), float(read.scores[0])) if read.txts else ("", 0)
