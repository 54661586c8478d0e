"""`dureader doctor`: what is installed, and whether the card works."""

import importlib.util
import platform
import sys
from argparse import Namespace

from dureader import __version__
from dureader.api.options import Options
from dureader.cli.options import Parser
from dureader.devices.cards import find_cards, remedy, unsupported_python
from dureader.devices.trial import run_trial
from dureader.errors import DuReaderError
from dureader.files.terminal import printable

EXTRAS = {
    "readers": ["tokenizers", "huggingface_hub", "onnx", "onnxruntime"],
    "pretrained": ["paddlenlp"],
    "documents": ["olefile", "openpyxl", "pypdfium2", "xlrd"],
    "ocr": ["rapidocr", "onnxruntime"],
    "parquet": ["pyarrow"],
    "serve": ["fastapi", "uvicorn"],
    "chat": ["openai"],
    "mcp": ["mcp"],
}


def declare_doctor(parser: Parser) -> None:
    parser.example("")
    parser.description = f"{parser.description} By default it tries every visible card."


def doctor(args: Namespace, options: Options) -> None:
    cards = find_cards()
    trials = [run_trial(f"gpu:{number}") for number in range(max(len(cards), 1))]
    first = trials[0]
    _show("dureader", __version__)
    _show("Python", f"{platform.python_version()} ({sys.executable})")
    if fault := unsupported_python():
        _show("", f"{fault}; make an environment with one of those")
    if first.paddle:
        _show("Paddle", f"{first.paddle}, " + (f"CUDA {first.cuda}" if first.cuda else "CPU build"))
    else:
        _show("Paddle", f"{first.fault}; {remedy(cards)}")
    for card in cards:
        _show("card", f"{card.name}, compute capability {card.capability or 'unknown'}")
    if not cards:
        _show("card", "none that nvidia-smi lists")
    _show("driver", cards[0].driver or "unknown" if cards else "none")
    _show("cuDNN", first.cudnn or ("does not load" if first.cuda else "not used"))
    for extra, modules in EXTRAS.items():
        present = all(map(importlib.util.find_spec, modules))
        absent = f'not installed; in the checkout, run: pip install ".[{extra}]"'
        _show("extra", f"{extra}: {'installed' if present else absent}")
    if not cards:
        _show("trial", "not run without a card" if first.fault else "gpu:0 works")
        return
    for number, trial in enumerate(trials):
        outcome = f"fails: {trial.fault}; {remedy(cards)}" if trial.fault else "works"
        _show("trial", f"gpu:{number} {outcome}")
    if any(trial.fault for trial in trials):
        raise DuReaderError("there is a card that cannot be used")


def _show(name: str, text: str) -> None:
    print(f"{name:10}{printable(text)}", flush=True)
