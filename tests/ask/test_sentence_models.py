import json
from pathlib import Path

import pytest

from dureader_ask.sentence_models import _BGE_PROMPT, _is_chinese_bge


@pytest.mark.parametrize(
    ("config", "card", "is_bge"),
    [
        ({"_name_or_path": "BAAI/bge-base-zh"}, "", True),
        ({"vocab_size": 21_128}, _BGE_PROMPT, True),
        ({"vocab_size": 30_522}, _BGE_PROMPT, False),
        ({"vocab_size": 21_128}, "", False),
    ],
)
def test_bge_is_known_in_a_folder_of_another_name(config, card, is_bge):
    Path("config.json").write_text(json.dumps(config))
    Path("README.md").write_text(card, "utf-8")
    assert _is_chinese_bge("model", Path()) == is_bge
