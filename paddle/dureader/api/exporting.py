"""`export`."""

from pathlib import Path

from dureader.api.options import Options
from dureader.api.prediction import loaded_networks
from dureader.models.config import refuse_replacing_other_files


def export(options: Options, folder: Path, form: str | None) -> None:
    """Without a `form`, the folder holds weights, and can be trained on."""
    refuse_replacing_other_files(folder)
    with loaded_networks(options.changed(use_gpu=False, precision="float32")) as answerer:
        if form is None:
            answerer.models[0].export(folder)
        else:
            from dureader.exporting.folder import export_graphs

            export_graphs(answerer.models[0], form, folder)
