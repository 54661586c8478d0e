"""Counts the rows of real workbooks that get false column names, or none.

    python benchmarks/ask/headers.py ../shared/data

header_rows.json has the numbers of each workbook's header rows. They are model-labelled.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

from dureader_ask.parsing.formats import read_workbook
from dureader_ask.parsing.tables import table_blocks


def bare(text: str) -> str:
    return re.sub(r"[\s：:]", "", text)


def counted(path: Path, headers: list[int]) -> Counter[str]:
    """A name is true if it stands in the header above, or beside its value as in a form."""
    [sheet] = [
        sheet for sheet in read_workbook(path.name, path.read_bytes(), []) or [] if sheet.rows
    ]
    texts = {n + 1: [bare(cell.text) for cell in row.values()] for n, row in sheet.rows.items()}
    counts: Counter[str] = Counter()
    for block in table_blocks(sheet.grid()):
        number = max((piece.line or 0 for piece in block.pieces), default=0) + 1
        if not block.cells or number in headers:
            continue
        last = max((row for row in headers if row < number), default=0)
        above = [row for row in (last - 1, last) if row in headers]
        true = "|".join(re.escape(text) for row in (*above, number) for text in texts[row])
        names = [bare(cell.name) for cell in block.cells if cell.name]
        counts["rows"] += 1
        counts["false names"] += any(not re.fullmatch(f"(?:{true})+", name) for name in names)
        counts["no names"] += not names
    return counts


if __name__ == "__main__":
    labels = json.loads(Path(__file__).with_name("header_rows.json").read_bytes())
    found = [counted(Path(sys.argv[1], name), rows) for name, rows in labels.items()]
    print(dict(sum(found, Counter[str]())))
