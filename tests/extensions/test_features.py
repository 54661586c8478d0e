import hashlib

import numpy as np
from hypothesis import given

from dureader.data.inputs import Inputs
from dureader.data.reading import read_records
from dureader.extensions.features.columns import CATEGORIES, COLUMNS, passage_features
from dureader.models.recipes import RECIPES
from dureader.models.stages import passages_of, run_stages
from helpers import SAMPLE, records, spaced

TEXT = RECIPES["small"].text
RANK, TYPE, WORD_MATCH, CHARACTER_MATCH = 6, 7, 9, 12


def features(record, see_rank=True):
    run_stages(record, "test", TEXT)
    return passage_features(record, record.segmented_question, passages_of(record, TEXT), see_rank)


def test_matches_rank_and_type():
    documents = ["", "北京 的 京剧 很 好"], ["", "上海"]
    first, second = features(spaced("北京 有 什么", *documents, question_type="ENTITY"))
    assert first[:, WORD_MATCH].tolist() == [0, 255, 0, 0, 0, 0]
    assert first[:, CHARACTER_MATCH].tolist() == [0, 255, 0, 128, 0, 0]
    assert (first[0, RANK], second[0, RANK], first[0, TYPE]) == (0, 1, 2)
    assert features(spaced("北京 有 什么", *documents), see_rank=False)[1][0, RANK] == 0


@given(records())
def test_every_token_has_its_columns_within_their_ranges(record):
    for own, passage in zip(features(record), passages_of(record, TEXT), strict=True):
        assert own.shape == (len(passage.tokens()), COLUMNS) and own.dtype == np.uint8
        assert (own[:, : len(CATEGORIES)] < CATEGORIES).all()


def test_the_columns_are_those_that_stored_models_learnt():
    digest = hashlib.sha256()
    for record, _ in read_records(Inputs([str(SAMPLE / "devset")])):
        digest.update(np.concatenate(features(record)).tobytes())
    assert digest.hexdigest()[:16] == "c1bb8c91d4f5cbc8"
