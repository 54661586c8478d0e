"""Reads the picture of a page with RapidOCR, whose models are in its package."""

import cmath
import os
import statistics
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from dureader.errors import MissingExtra
from dureader_ask.parsing.pdf.scans import Text

LONGEST_SIDE = 2000  # pixels; RapidOCR shrinks a larger picture to it
_MODELS = {
    "Det": "PP-OCRv6_det_small.onnx",
    "Rec": "PP-OCRv6_rec_small.onnx",
    "Cls": "ch_ppocr_mobile_v2.0_cls_mobile.onnx",
}
_SURE = 0.9  # a character's own probability
_UPRIGHT = 0.85  # the mean of them, below which the page may lie on its side


@cache
def engine() -> Any:
    try:
        import rapidocr
    except ImportError:
        raise MissingExtra.of("reading a scan or a picture", "ocr") from None
    folder = Path(rapidocr.__file__).with_name("models")
    paths = {f"{part}.model_path": str(folder / name) for part, name in _MODELS.items()}
    threads = {
        "EngineConfig.onnxruntime.intra_op_num_threads": int(
            os.environ.get("OMP_NUM_THREADS") or -1
        )
    }
    return rapidocr.RapidOCR(params={"Global.log_level": "error", **paths, **threads})


def recognised(pixels: np.ndarray) -> list[Text]:
    """Of [height, width, 3] in BGR. Places are those on the page when it is turned upright."""
    best, best_score = list[Text](), -1.0
    for quarters in (0, 1, 3, 2):
        found = engine()(
            np.ascontiguousarray(np.rot90(pixels, quarters)),
            use_cls=False,  # it would turn each line, and hide that their order is reversed
            text_score=0.0,
            return_word_box=True,
            return_single_char_box=True,
        )
        if not getattr(found, "txts", None):
            return best
        corners = [[complex(*point) for point in box] for box in found.boxes]  # from the top left
        weights = [len(text) for text in found.txts]
        are_level = [abs(box[1] - box[0]) > abs(box[3] - box[0]) for box in corners]
        score = float(np.average(np.multiply(found.scores, are_level), weights=weights))
        if score > best_score:
            best, best_score = _texts(found, corners), score
        level_share = np.average(are_level, weights=weights)  # a table's header may run down
        if level_share > 0.5 and score > _UPRIGHT * level_share:
            break
    return best


def _texts(found: Any, corners: list[list[complex]]) -> list[Text]:
    """A point is a complex number, so that one product takes the skew out."""
    sides = sorted((box[1] - box[0] for box in corners), key=abs, reverse=True)
    turn = cmath.rect(1, -_skew(sides, corners))
    # RapidOCR leaves out a line without boxes for its characters, and then none can be matched.
    details = found.word_results if len(found.word_results) == len(corners) else [()] * len(corners)
    texts = []
    for box, text, score, characters in zip(
        corners, found.txts, found.scores, details, strict=True
    ):
        if "".join(entry[0] for entry in characters) == text.replace(" ", ""):
            doubts = "".join(entry[0] for entry in characters if entry[1] < _SURE)
        else:
            doubts = text if score < 0.99 else ""
        xs, middle = [(point * turn).real for point in box], (sum(box) / 4 * turn).imag
        texts.append(
            Text(text.strip(), min(xs), max(xs), middle, abs(box[3] - box[0]), doubts, float(score))
        )
    return texts


def _skew(sides: list[complex], corners: list[list[complex]]) -> float:
    """Near that of the longest lines, the angle at which most boxes share their heights."""
    rough = statistics.median(map(cmath.phase, sides[: max(len(sides) // 4, 1)]))
    middles = np.array([sum(box) / 4 for box in corners])
    height = statistics.median(abs(box[3] - box[0]) for box in corners)

    def agreement(angle: float) -> float:
        ys = (middles * cmath.rect(1, -angle)).imag
        return float(np.exp(-(((ys[:, None] - ys) / (0.15 * height)) ** 2)).sum()) - 100 * abs(
            angle - rough
        )

    return max((rough + step / 1000 for step in range(-12, 13)), key=agreement)
