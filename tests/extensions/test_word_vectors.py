import bz2
import json
import tarfile
from pathlib import Path

import numpy as np
import pytest

from helpers import dureader, train, weights

ROWS = "的 1 2 3 \n是 4 5 6 \n在 7 8 9 \n".encode()


def start_from(sample, path, code=0):
    flags = "--word_vectors", path, "--freeze_vectors", "--embed_size", 3
    log = train(sample, "run", *flags, code=code).err
    if not code:
        row = json.loads(Path("run/1/vocab.json").read_text("utf-8")).index("是")
        np.testing.assert_array_equal(weights("run/1")["reader.words.weight"][row], [4, 5, 6])
    return log


def test_bz2(sample):
    Path("v.bz2").write_bytes(bz2.compress(b"3 3\n" + ROWS))
    assert "warning" not in start_from(sample, "v.bz2")


def test_a_tar_with_a_readme(sample):
    Path("README").write_text("Vectors of size 3\nTrained on the news of 2018\n")
    Path("v.txt").write_bytes(ROWS)
    with tarfile.open("v.tar.gz", "w:gz") as archive:
        archive.add("README")
        archive.add("v.txt")
    assert "skipped v.tar.gz/README" in start_from(sample, "v.tar.gz")


@pytest.mark.parametrize("header", [b"", b"4 3\n"])
@pytest.mark.parametrize(
    "row", ["啊啊".encode()[:4] + b" 0 0 0", "是 的 0 0 0".encode(), "是 0 nan 0".encode(), b"a 0"]
)
def test_a_row_that_cannot_be_used_is_skipped_and_counted(sample, header, row):
    Path("v.txt").write_bytes(header + row + b"\n" + ROWS)
    assert "skipped 1 of 4 rows" in start_from(sample, "v.txt")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"636013 3\n" + ROWS, "truncated"),
        (bz2.compress(ROWS)[:-9], "truncated"),
        ("啊 1 2 3\n的 1 2 3\n".encode("gbk"), "--encoding"),
        (b"some other text\n", "no word vectors"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused(sample, content, cause):
    Path("v.txt").write_bytes(content)
    assert cause in start_from(sample, "v.txt", code=1)


@pytest.mark.parametrize(
    "name", ["cut-character.vec", "plain.tar.gz", "plain.vec.bz2", "word-with-space.vec"]
)
def test_files_as_they_are_published(shared, name):
    cases = shared / "cases/vectors"
    flags = "--word_vectors", cases / name, "--hidden_size", 2, "--pass_num", 1
    assert "has vectors for" in dureader("train", "--trainset", cases / "train.json", *flags).err
