"""What a person does not see stays out, and what is deleted is gone."""

import sys
from pathlib import Path

import pytest

from dureader import Collection
from dureader.files.stored import user_cache
from dureader_ask.retrieval import index
from helpers import section_texts, shell
from pdf_files import pdf

SHOWN = (70, 90, 10, "The fee is 30.")


def test_a_pdfs_hidden_layer_and_what_lies_outside_its_crop_box_are_named():
    pytest.importorskip("pypdfium2")
    layered = pdf(
        [SHOWN, "/OC /L BDC", (70, 300, 10, "The fee was 99."), "EMC"],
        catalog="/OCProperties<</OCGs[6 0 R]/D<</OFF[6 0 R]>>>>",
        resources="/Properties<</L 6 0 R>>",
    )
    cropped = pdf([SHOWN, (70, 700, 10, "The fee was 99.")], page_entries="/CropBox[0 400 600 800]")
    for data in (layered, cropped):
        assert section_texts("a.pdf", data, notes := []) == ["The fee is 30."] and notes


@pytest.mark.parametrize(
    "rule",
    [
        ".old{display:none}",
        "div > p.old, #x {visibility: hidden}",
        ".old{position:absolute;left:-9999px}",
    ],
)
def test_a_style_sheet_hides_html(rule):
    html = f"<style>{rule} @media print {{p {{display: none}}}}</style>"
    html += "<div><p>售价30元<p class='a old'>底价9元</div>"
    assert section_texts("a.html", html, notes := []) == ["售价30元"] and notes


@pytest.mark.parametrize("change", [Path.unlink, lambda path: path.write_text("别的")])
def test_a_deleted_or_changed_files_words_are_erased(change):
    Path("d").mkdir()
    Path("d/a.txt").write_text("大桥全长1260米。", "utf-8")
    Path("d/b.txt").write_text("口令是 zebra4711", "utf-8")
    collection = Collection("d")

    def stored():
        return b"".join(path.read_bytes() for path in user_cache().rglob("*") if path.is_file())

    assert b"zebra" in stored()
    change(Path("d/b.txt"))
    collection.search("大桥")
    assert b"zebra" not in stored()


def test_litter_is_not_counted_and_a_fault_in_indexing_stops_no_other_file(monkeypatch):
    Path("d/.git").mkdir(parents=True)
    for name in ("a.txt", "b.txt", "~$a.docx", "Thumbs.db", ".git/config", ".DS_Store"):
        Path("d", name).write_text(name)
    terms_of = index.terms_of
    monkeypatch.setattr(
        index, "terms_of", lambda text: 1 / 0 if "a.txt" in text else terms_of(text)
    )
    collection = Collection("d")
    assert collection.skipped == ["d/a.txt: indexing it failed (ZeroDivisionError)"]
    assert collection.search("txt")[0].file == "d/b.txt"


def test_telemetry_is_off_before_anything_loads(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    program = "import dureader, os, sys\n"
    program += "print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    assert shell(sys.executable, "-c", program).out == "1 False\n"
