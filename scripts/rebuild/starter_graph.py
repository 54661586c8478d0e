"""Rebuilds the graph that `starter` ships with, from its weights. It needs the extra `export`."""

import shutil
import tempfile
from pathlib import Path

from dureader.api.exporting import export
from dureader.api.options import parse_options
from dureader.models.sources import STARTER

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        export(parse_options({"load_dir": STARTER}), Path(work, "starter"), "onnx")
        shutil.copyfile(Path(work, "starter/spans.onnx"), STARTER / "spans.onnx")
