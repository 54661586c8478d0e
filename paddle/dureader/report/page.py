"""Gathers the answered questions into one self-contained HTML page."""

from collections import Counter
from typing import Any, BinaryIO

import jinja2
import msgspec
import numpy as np
from markupsafe import Markup

from dureader.corpus.records import Prediction, Reference
from dureader.model.answers import Answer
from dureader.report.analysis import LOSSES, Case, losses, marked_documents
from dureader.scoring.results import score


class Page:
    def __init__(self, title: str, scorer: str) -> None:
        self.title, self.scorer = title, scorer
        self.rows: list[dict[str, Any]] = []
        self.documents: list[Markup] = []  # parsed by the browser only when a question is opened
        self.predictions: list[Prediction] = []
        self.references: list[Reference] = []
        self.shares: list[list[float]] = []
        self.chosen_ranks: Counter[int] = Counter()
        self.answer_ranks: Counter[int] = Counter()

    def add(self, case: Case, answer: Answer | None, prediction: Prediction) -> None:
        reference, shares = case.reference, losses(case, answer)
        self.predictions.append(prediction)
        self.references.append(reference)
        if reference.answers:
            self.shares.append(shares)
        if answer and case.answer_document is not None:
            self.chosen_ranks[answer.document] += 1
            self.answer_ranks[case.answer_document] += 1
        worst = int(np.argmax(shares[1:]))
        self.rows.append(
            {
                "id": str(reference.question_id),
                "question": case.question,
                "source": reference.source,
                "type": reference.question_type or "unknown",
                "prediction": prediction.answers[0],
                "references": reference.answers,
                "rouge": round(100 * shares[0], 1) if reference.answers else None,
                "loss": "no reference"
                if not reference.answers
                else LOSSES[worst]
                if shares[0] < 1
                else "none",
                "rank": answer.document + 1 if answer else None,
            }
        )
        self.documents.append(_embedded(marked_documents(case, answer)))

    def write(self, file: BinaryIO) -> None:
        summary = score(self.predictions, self.references, self.scorer).summary()
        ranks = range(max([*self.chosen_ranks, *self.answer_ranks], default=-1) + 1)
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("dureader.report", "."), autoescape=True
        )
        stream = environment.get_template("page.html").generate(
            title=self.title,
            summary=summary,
            groups=summary.groups(),
            shares=list(zip(("reached", *LOSSES), 100 * np.mean(self.shares, axis=0), strict=True)),
            ranks=[(n + 1, self.chosen_ranks[n], self.answer_ranks[n]) for n in ranks],
            tallest=max([*self.chosen_ranks.values(), *self.answer_ranks.values()], default=1),
            rows=_embedded(self.rows),
            documents=self.documents,
        )
        file.writelines(part.encode(errors="replace") for part in stream)


def _embedded(value: Any) -> Markup:
    """JSON for a script element, which only a `<` could end. Jinja's own doubles Chinese text."""
    return Markup(msgspec.json.encode(value).decode().replace("<", "\\u003c"))
