"""The one place that knows earlier formats. It turns a stored config into today's as it is read.

A checkpoint has such a config too. Its other files, and vocabularies, have not changed.
"""

from typing import Any

import msgspec

from dureader.errors import DuReaderError

FORMAT_VERSION = 5


def _to_2(config: dict[str, Any]) -> None:
    recipe = config["recipe"] = msgspec.convert(config.get("recipe"), dict[str, Any])
    recipe.setdefault("network", {}).update(no_answer=False, lora_rank=0)
    recipe.setdefault("training", {}).update(negatives=0.0)
    config.update(encoder_checksum="", strings_are_contexts=False, bare_contexts=False)
    config.update(calibration=None, yesno_label=None)


def _to_5(config: dict[str, Any]) -> None:
    config["section_calibration"] = None  # formats 3 and 4 fitted it to evidence that is gone


_STEPS = {2: _to_2, 5: _to_5}


def migrated(stored: object) -> dict[str, Any]:
    config = msgspec.convert(stored, dict[str, Any])
    found = msgspec.convert(config.get("format_version"), int)
    if found > FORMAT_VERSION:
        raise DuReaderError(f"format version {found} is newer than this dureader's; upgrade it")
    for version, step in _STEPS.items():
        if found < version:
            step(config)
    return config | {"format_version": FORMAT_VERSION}
