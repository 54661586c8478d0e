"""A comparison as a table. A system's name stays text in each format."""

import csv
import io
import re

from msgspec import Struct

from dureader.errors import UsageError
from dureader.files.terminal import printable
from dureader.scoring.comparison import Figure, Row
from dureader.scoring.results import FIGURES

FORMATS = ("text", "markdown", "latex", "csv")
_IN_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # Bare, these would be options of the line's end before them.
    **{character: f"{{{character}}}" for character in "[]*"},
}


class Comparison(Struct):
    scorer: str
    rows: list[Row]  # each system on all questions, and then on each source

    def table(self, format: str = "text") -> str:
        """`text`, `markdown`, `latex` or `csv`."""
        if format not in FORMATS:
            raise UsageError(f"the format is one of {', '.join(FORMATS)}")
        if format == "csv":
            return _csv(self.rows)
        names = [FIGURES[name] for name in self.rows[0].figures]
        header = ["system", "questions", "seeds"]
        header += [title for name in names for title in (name, "95%", "difference")]
        lines = [header, *map(_cells, self.rows)]
        return {"text": _text, "markdown": _markdown, "latex": _latex}[format](lines)


def _cells(row: Row) -> list[str]:
    figures = (text for figure in row.figures.values() for text in _of_a_figure(figure))
    group = printable(f"{row.group} ({row.questions})")
    return [printable(row.system), group, str(row.seeds), *figures]


def _of_a_figure(figure: Figure) -> list[str]:
    spread = "" if figure.spread is None else f" ± {figure.spread:.2f}"
    difference = ""
    if figure.difference is not None and figure.difference_interval:
        difference = "{:+.2f} ({:+.1f}, {:+.1f})".format(
            figure.difference, *figure.difference_interval
        )
    return [f"{figure.mean:.2f}{spread}", "({:.1f}, {:.1f})".format(*figure.interval), difference]


def _text(lines: list[list[str]]) -> str:
    from tabulate import tabulate  # it measures wide characters with wcwidth

    return tabulate(lines, tablefmt="plain", disable_numparse=True) + "\n"


def _markdown(lines: list[list[str]]) -> str:
    escaped = [
        [re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", cell) for cell in cells] for cells in lines
    ]
    rule = ["---", "---", *["---:"] * (len(lines[0]) - 2)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [escaped[0], rule, *escaped[1:]])


def _latex(lines: list[list[str]]) -> str:
    """It needs no package."""
    text = f"\\begin{{tabular}}{{ll{'r' * (len(lines[0]) - 2)}}}\n"
    group = None
    for cells in lines:
        escaped = [cell.translate(str.maketrans(_IN_LATEX)) for cell in cells]
        numbers = [
            cell.replace("±", r"$\pm$").replace("-", "$-$") if cells is not lines[0] else cell
            for cell in escaped[2:]
        ]
        text += "\\hline\n" * (cells[1] != group) + " & ".join([*escaped[:2], *numbers]) + " \\\\\n"
        group = cells[1]
    return text + "\\hline\n\\end{tabular}\n"


def _csv(rows: list[Row]) -> str:
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    parts = "", "_spread", "_low", "_high", "_difference", "_difference_low", "_difference_high"
    writer.writerow(
        ["system", "group", "questions", "seeds", *(n + p for n in rows[0].figures for p in parts)]
    )
    for row in rows:
        numbers = [number for figure in row.figures.values() for number in _numbers(figure)]
        # A spreadsheet would run a name that starts as a formula does.
        names = [
            re.sub(r"^(?=\s*[=+\-@])", "'", printable(name)) for name in (row.system, row.group)
        ]
        writer.writerow(
            [*names, row.questions, row.seeds, *("" if n is None else f"{n:.4f}" for n in numbers)]
        )
    return file.getvalue()


def _numbers(figure: Figure) -> list[float | None]:
    low, high = figure.difference_interval or (None, None)
    return [figure.mean, figure.spread, *figure.interval, figure.difference, low, high]
