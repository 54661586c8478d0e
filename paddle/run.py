"""The baseline's entry point: run.py --prepare --train --evaluate --predict. See --help."""

import sys
from pathlib import Path

from dureader.cli.main import run_modes

if __name__ == "__main__":
    sys.exit(run_modes(sys.argv[1:], Path(__file__).resolve().parent.parent / "data"))
