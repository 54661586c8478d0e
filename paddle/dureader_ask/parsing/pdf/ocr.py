"""Reads the picture of a page with RapidOCR, whose models are in its package."""

import cmath
import os
import statistics
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from dureader.errors import MissingExtra
from dureader_ask.parsing.pdf.lines import Rule
from dureader_ask.parsing.pdf.scans import Scan, Text

LONGEST_SIDE = 2000  # pixels; RapidOCR shrinks a larger picture to it
_NARROWEST = 1100  # pixels; a long picture keeps this width, and is read in strips
_SLANT = 0.2  # radians, against the page; a watermark has more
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
    return rapidocr.RapidOCR(
        params={"Global.log_level": "error", "Det.max_candidates": 100_000, **paths, **threads}
    )


def scale_for(width: float, height: float) -> float:
    return max(LONGEST_SIDE / max(width, height), _NARROWEST / width)


def recognised(pixels: np.ndarray) -> Scan:
    """Of [height, width, 3] in BGR. Places are those on the page when it is turned upright."""
    whole, top = Scan(), 0
    while top < len(pixels):
        end = len(pixels)
        if end - top > LONGEST_SIDE + 1:  # it is cut where there is least to cut through
            first = top + LONGEST_SIDE * 3 // 4
            grey = pixels[first : min(top + LONGEST_SIDE, end - 100)].mean(2)
            end = first + int(np.abs(np.diff(grey)).sum(1).argmin())
        part = _without_watermark(pixels[top:end])
        whole.texts += [replace(text, middle=text.middle + top) for text in part.texts]
        whole.horizontal += [rule._replace(place=rule.place + top) for rule in part.horizontal]
        whole.vertical += [Rule(x, start + top, stop + top) for x, start, stop in part.vertical]
        whole.has_watermark |= part.has_watermark
        top = end
    return whole


def _without_watermark(pixels: np.ndarray) -> Scan:
    """One is lighter than print, or coloured. Without it, the lines that it crossed are found."""
    scan = _upright(pixels)
    if not scan.has_watermark:
        return scan
    lightest = pixels.max(2).astype(np.float32)
    ink, paper = np.percentile(lightest, [0.1, 90])
    darkened = ((lightest - ink) / max(0.6 * (paper - ink), 1)).clip(0, 1) * 255
    other = _upright(np.repeat(darkened.astype(np.uint8)[:, :, None], 3, 2))
    # A title in red goes with the watermark, and is taken from the first reading.
    other.texts += [text for text in scan.texts if not any(_meet(text, own) for own in other.texts)]
    return other


def _meet(one: Text, other: Text) -> bool:
    is_level = abs(one.middle - other.middle) < max(one.height, other.height) / 2
    return is_level and one.left < other.right and other.left < one.right


def _upright(pixels: np.ndarray) -> Scan:
    best, best_score = Scan(), -1.0
    for quarters in (0, 1, 3, 2):
        turned = np.ascontiguousarray(np.rot90(pixels, quarters))
        found = engine()(
            turned,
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
            best, best_score = _scan(found, corners, turned), score
        level_share = np.average(are_level, weights=weights)  # a table's header may run down
        if level_share > 0.5 and score > _UPRIGHT * level_share:
            break
    return best


def _scan(found: Any, corners: list[list[complex]], pixels: np.ndarray) -> Scan:
    """A point is a complex number, so that one product takes the skew out."""
    sides = sorted((box[1] - box[0] for box in corners), key=abs, reverse=True)
    skew = _skew([side for side in sides if abs(cmath.phase(side)) < _SLANT] or sides, corners)
    turn, scan = cmath.rect(1, -skew), Scan()
    # RapidOCR leaves out a line without boxes for its characters, and then none can be matched.
    details = found.word_results if len(found.word_results) == len(corners) else [()] * len(corners)
    for box, text, score, characters in zip(
        corners, found.txts, found.scores, details, strict=True
    ):
        if len(text) > 2 and abs(cmath.phase((box[1] - box[0]) * turn)) > _SLANT:
            scan.has_watermark = True
            continue
        doubts = doubtful(text, [entry[1] for entry in characters], float(score))
        xs, middle = [(point * turn).real for point in box], (sum(box) / 4 * turn).imag
        height = abs(box[3] - box[0])
        scan.texts.append(
            Text(text.strip(), min(xs), max(xs), middle, height, doubts, float(score))
        )
    if scan.texts:
        usual = statistics.median(text.height for text in scan.texts)
        scan.horizontal, scan.vertical = _rules(pixels, turn, usual)
    return scan


def doubtful(text: str, probabilities: list[float], mean: float) -> str:
    """RapidOCR gives the probabilities of the text's first characters, spaces too, and leaves off
    one at the end for each space. The mean says what those lack together."""
    known = zip(text, probabilities, strict=False)
    rest = text[len(probabilities) :]
    lacking = len(rest) - (mean * len(text) - sum(probabilities))
    doubts = [character for character, probability in known if probability < _SURE]
    return "".join([*doubts, rest if lacking > 1 - _SURE else ""]).replace(" ", "")


def _rules(pixels: np.ndarray, turn: complex, height: float) -> tuple[list[Rule], list[Rule]]:
    """The thin strokes that are longer than any character's: the level ones, and the upright."""
    import cv2

    matrix = np.array([[turn.real, -turn.imag, 0], [turn.imag, turn.real, 0]])
    size = (pixels.shape[1] + 100, pixels.shape[0] + 100)
    grey = cv2.warpAffine(pixels.min(2), matrix, size, borderMode=cv2.BORDER_REPLICATE)
    ink = cv2.adaptiveThreshold(
        grey, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 15, 15
    )
    found = []
    for strokes in (ink, np.ascontiguousarray(ink.T)):
        long = cv2.morphologyEx(
            strokes, cv2.MORPH_OPEN, np.ones((1, int(1.3 * height) | 1), np.uint8)
        )
        boxes = cv2.connectedComponentsWithStats(long)[2][1:].tolist()
        found.append([Rule(y + h / 2, x, x + w) for x, y, w, h, _ in boxes if h < height / 2])
    return found[0], found[1]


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
