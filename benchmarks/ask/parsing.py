"""Measures how fast a PDF and a workbook are indexed, at one size and at ten times that size.

    python benchmarks/ask/parsing.py PDF... [--cells 50000] [--ocr]

The PDFs are joined into one file. The workbook is compared with a CSV file of the same cells.
With --ocr, the PDFs' pages are turned into scans instead, and compared with RapidOCR alone.
revisions.py compares each format with another checkout.
"""

import argparse
import csv
import itertools
import os
import random
import tempfile
import time
from pathlib import Path

import openpyxl
import pypdfium2

from dureader import Collection
from dureader_ask.parsing.pdf.ocr import engine
from indexing import run

COLUMNS = "编号 名称 部门 城市 数量 单价 金额 比例 状态 备注".split()
WORDS = "仓库 财务 上海 北京 在用 报废 打印机 服务器 待审批 已归还".split()


def seconds_to_index(path: Path) -> float:
    began = time.process_time()
    Collection(path)
    return time.process_time() - began


def write_pdf(path: Path, sources: list[Path], times: int) -> int:
    """Gives the number of pages."""
    joined = pypdfium2.PdfDocument.new()
    for source in sources * times:
        joined.import_pages(pypdfium2.PdfDocument(source))
    joined.save(path)
    return len(joined)


def write_tables(path: Path, cells: int) -> None:
    """With the suffixes .csv and .xlsx."""
    chance = random.Random(1)
    rows: list[list] = [COLUMNS]
    for number in range(cells // len(COLUMNS)):
        amounts = [round(chance.uniform(1, 9999), 2) for _ in range(4)]
        rows.append([number, *chance.choices(WORDS, k=3), *amounts, *chance.choices(WORDS, k=2)])
    with path.with_suffix(".csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(path.with_suffix(".xlsx"))


def write_scan(path: Path, sources: list[Path], pages: int) -> None:
    """At 150 dots to the inch."""
    documents = list(map(pypdfium2.PdfDocument, sources))
    originals = itertools.cycle(page for document in documents for page in document)
    pictures = [
        page.render(150 / 72, grayscale=True).to_pil()
        for page in itertools.islice(originals, pages)
    ]
    pictures[0].save(path, save_all=True, append_images=pictures[1:], resolution=150)


def seconds_of_rapidocr(path: Path) -> float:
    """With its loading, as ours is."""
    pictures = [page.render(150 / 72).to_numpy().copy() for page in pypdfium2.PdfDocument(path)]
    began = time.perf_counter()
    for picture in pictures:
        engine()(picture)
    return time.perf_counter() - began


def measure_ocr(sources: list[Path], work: Path) -> None:
    """A child's peak memory starts at its parent's, so RapidOCR runs here last."""
    seconds = {}
    for pages in (50, 5):
        write_scan(path := work / f"{pages}.pdf", sources, pages)
        seconds[pages], peak = run("search", "的", path)
        print(
            f"{pages} scanned pages: {seconds[pages] / pages:.1f} s each, {peak:.2f} GB", flush=True
        )
    print(f"5 pages: {seconds[5] / seconds_of_rapidocr(path):.2f} x RapidOCR's own time")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("pdfs", nargs="+", type=Path, metavar="PDF")
    parser.add_argument("--cells", type=int, default=50_000, help="default: 50000")
    parser.add_argument("--ocr", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        os.environ["XDG_CACHE_HOME"] = work
        if args.ocr:
            measure_ocr(args.pdfs, Path(work))
            return
        rounds = []
        for times in (1, 10):
            path = Path(work, f"{times}.pdf")
            pages = write_pdf(path, args.pdfs, times)
            write_tables(path, times * args.cells)
            seconds = [seconds_to_index(path.with_suffix(s)) for s in (".pdf", ".xlsx", ".csv")]
            pdf, workbook, text = seconds
            print(f"{pages} pages: {pages / pdf:.1f} a second of one core")
            print(
                f"{times * args.cells:,} cells: {workbook:.1f} s, {workbook / text:.2f} x the CSV"
            )
            rounds.append(seconds)
        pdf, workbook, _ = (large / small for small, large in zip(*rounds, strict=True))
        print(f"ten times the size takes {pdf:.1f} x as long for PDF, {workbook:.1f} x for XLSX")


if __name__ == "__main__":
    main()
