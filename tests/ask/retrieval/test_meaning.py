"""Search by meaning."""

import sys
from pathlib import Path

import numpy as np
import pytest

from dureader import Collection, DuReaderError
from dureader_ask.retrieval import vectors
from dureader_ask.retrieval.indexed_files import IndexedFiles
from dureader_ask.retrieval.search import Searcher
from helpers import SAMPLE, dureader, shell

pytest.importorskip("tokenizers")

from dureader_ask import embeddings
from tiny_encoder import write_sentence_model  # noqa: E402

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TOPICS = [("爱驹", "机动车"), ("娃", "子女"), ("旗舰", "T8+")]


class ByTopic:
    """Texts are near if they have a word of the same topic."""

    identity = "topics"

    def __init__(self, *_):
        self.encoded = []

    def of_question(self, text):
        vector = np.random.default_rng(list(text.encode())).normal(0, 0.02, 99)
        vector[:3] += [any(word in text for word in words) for words in TOPICS]
        return (vector / np.linalg.norm(vector)).astype(np.float32)

    def of_sections(self, texts):
        self.encoded += texts
        return np.array(list(map(self.of_question, texts)))


@pytest.fixture(autouse=True)
def folder():
    Path("d").mkdir()
    Path("d/a.md").write_text(
        "# 甲\n\n机动车每年检验一次。\n\n# 乙\n\n子女入园补贴300元。", "utf-8"
    )
    Path("d/b.csv").write_text("型号,售价\nT8,1599元\nT8+,2499元\nT9,2999元\n", "utf-8")


def test_a_section_found_only_by_meaning_is_shown_but_no_answer(monkeypatch):
    monkeypatch.setattr(embeddings, "Embeddings", ByTopic)
    assert Collection("d").search("爱驹保健") == []
    collection = Collection("d", embeddings="any")
    found = collection.ask("爱驹多久保健？")
    assert found.outcome == "passage" and "机动车" in found.nearest[0].text
    assert {section.file for section in collection.search("爱驹", only="*.csv")} <= {"d/b.csv"}


def test_an_exact_id_or_name_wins():
    Path("d/c.csv").write_text("姓名,分机,岗位\n张海涛,11,前台\n王海涛,22,子女\n", "utf-8")
    searcher = Searcher(IndexedFiles(["d"]), None, ByTopic())
    assert "1599" in searcher.search("旗舰T8的售价").hits[0].text
    assert "11" in searcher.search("娃问张海涛的分机").hits[0].text


def test_only_what_changed_is_encoded_and_a_deleted_files_vectors_go():
    files, encoder = IndexedFiles(["d"]), ByTopic()
    Searcher(files, None, encoder).search("娃")
    Path("d/b.csv").write_text(Path("d/b.csv").read_text("utf-8").replace("1599", "1499"), "utf-8")
    Path("d/a.md").unlink()
    searcher = Searcher(files, None, encoder)
    assert "1499" in searcher.search("T8").hits[0].text
    assert len(encoder.encoded) == 6 and "1499" in encoder.encoded[-1]
    assert files.use(
        lambda index: index.database.execute("SELECT count(*) FROM vectors").fetchone()
    ) == (3,)


def test_an_interrupted_run_goes_on(monkeypatch):
    class Interrupted(ByTopic):
        def of_sections(self, texts):
            if self.encoded:
                raise KeyboardInterrupt
            return super().of_sections(texts)

    monkeypatch.setattr(vectors, "_AT_ONCE", 2)
    with pytest.raises(KeyboardInterrupt):
        Searcher(IndexedFiles(["d"]), None, Interrupted()).search("娃")
    searcher = Searcher(IndexedFiles(["d"]), None, encoder := ByTopic())
    assert "子女" in searcher.search("娃").hits[0].text and len(encoder.encoded) == 3


def test_a_folders_model_follows_its_prompts_and_length(tmp_path):
    folder = write_sentence_model(tmp_path / "e", prompts={"query": "是"})
    model = embeddings.Embeddings(str(folder), exact=True)
    with_prompt, without, long, cut = model.of_sections(["是的", "的", "的是" * 20, "的是" * 11])
    assert np.allclose(model.of_question("的"), with_prompt, atol=1e-5) and not np.allclose(
        with_prompt, without
    )
    assert np.allclose(long, cut, atol=1e-5)
    assert (
        "三十天" in dureader("ask", "借期是多久？", SAMPLE / "notes.md", "--embeddings", folder).out
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"modules": ["Dense"]}, "Dense"), ({"pooling": "lasttoken"}, "pooling is not implemented")],
)
def test_what_is_not_implemented_is_refused(tmp_path, changes, cause):
    with pytest.raises(DuReaderError, match=cause):
        Collection("d", embeddings=write_sentence_model(tmp_path / "e", **changes))


@pytest.mark.download
@pytest.mark.parametrize("name", [MINILM, "tiny"])
def test_the_vectors_are_those_of_sentence_transformers(tmp_path, name):
    name = str(write_sentence_model(tmp_path / "e")) if name == "tiny" else name
    text = (SAMPLE / "notes.md").read_text("utf-8")
    texts = [*filter(str.strip, text.split("\n")), text, "How long is a Loan?  ＡＢＣ"]
    program = "import sys, numpy, sentence_transformers as s\n"
    program += "model = s.SentenceTransformer(sys.argv[1], device='cpu')\n"
    program += "numpy.save('theirs', model.encode(sys.argv[2:], normalize_embeddings=True))"
    shell(sys.executable, "-c", program, name, *texts)
    for exact, least in ((True, 0.9999), (False, 0.98)):
        ours = embeddings.Embeddings(name, exact).of_sections(texts)
        assert (ours * np.load("theirs.npy")).sum(1).min() >= least
