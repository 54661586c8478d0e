"""Gathers the answered questions into one self-contained HTML page."""

from collections import Counter
from typing import Any, BinaryIO

import jinja2
import msgspec
import numpy as np
from markupsafe import Markup

from dureader.data.records import Prediction, Reference
from dureader.readers.answers import Answer
from dureader.report.analysis import LOSSES, NO_CAUSE_FROM, Case, cause, losses
from dureader.report.marking import OTHER, PREDICTED, marked_documents
from dureader.report.placing import placed
from dureader.scoring.layouts import FIGURES
from dureader.scoring.results import Result, Scores, difference, score
from dureader.scoring.scorers import first_answer


class Page:
    def __init__(self, title: str, scorer: str) -> None:
        self.title, self.scorer = title, scorer
        self.against = ""
        self.others: dict[str, Prediction] = {}
        self.rows: list[dict[str, Any]] = []
        self.documents: list[Markup] = []  # parsed by the browser only when a question is opened
        self.predictions: list[Prediction] = []
        self.references: list[Reference] = []
        self.shares: list[list[float]] = []
        self.chosen_ranks: Counter[int] = Counter()
        self.answer_ranks: Counter[int] = Counter()

    def compare_with(self, name: str, predictions: list[Prediction]) -> None:
        self.against, self.others = name, {str(line.question_id): line for line in predictions}

    def add(self, case: Case, prediction: Prediction | None, answer: Answer | None = None) -> None:
        """Without `answer`, the prediction's text is sought in the documents."""
        reference, text = case.reference, _text(prediction)
        answer = answer or placed(case, text)
        given = text if prediction else None
        shares = losses(case, given, answer.document if answer else None)
        self.predictions += [prediction] if prediction else []
        self.references.append(reference)
        if reference.answers:
            self.shares.append(shares)
        if answer and case.answer_document is not None:
            self.chosen_ranks[answer.document] += 1
            self.answer_ranks[case.answer_document] += 1
        row = {
            "id": str(reference.question_id),
            "question": case.question,
            "source": reference.source,
            "type": reference.question_type or reference.category or "unknown",
            "prediction": text,
            "references": reference.answers,
            "score": None,
            "lost": [round(100 * share, 1) for share in shares[1:]] if reference.answers else None,
            "loss": cause(reference, given, shares),
            "rank": answer.document + 1 if answer else None,
        }
        other = _text(self.others.get(str(reference.question_id)))
        if self.against:
            row |= {"other": other, "difference": None, "outcome": "not scored"}
        self.rows.append(row)
        marked = marked_documents(case, {PREDICTED: answer, OTHER: placed(case, other)})
        self.documents.append(_embedded(marked))

    def results(self) -> tuple[Result, Result]:
        """Of the predictions, and of those that they are compared with."""
        return (
            score(self.predictions, self.references, self.scorer),
            score(self.others.values(), self.references, self.scorer),
        )

    def _score(self, ours: Result, theirs: Result) -> Scores:
        """Also gives each row its score."""
        summary, scores = ours.summary(), _by_question(ours)
        other = _by_question(theirs)
        if self.against:
            summary.against, summary.difference = self.against, difference(ours, theirs)
        for row in self.rows:
            if row["id"] in scores:
                row["score"] = round(scores[row["id"]], 1)
                gap = scores[row["id"]] - other[row["id"]]
                if self.against:
                    outcome = "won" if gap > 0 else "lost" if gap < 0 else "tied"
                    row |= {"difference": round(gap, 1), "outcome": outcome}
        return summary

    def write(self, file: BinaryIO) -> None:
        ours, theirs = self.results()
        summary = self._score(ours, theirs)
        shares = 100 * np.mean(self.shares or [[0] * (1 + len(LOSSES))], axis=0)
        ranks = range(max([*self.chosen_ranks, *self.answer_ranks], default=-1) + 1)
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("dureader.report", "."), autoescape=True
        )
        stream = environment.get_template("page.html").generate(
            title=self.title,
            summary=summary,
            other=theirs.summary() if self.against else None,
            names=FIGURES,
            shares=list(zip(("reached", *LOSSES), shares, strict=True)),
            no_cause_from=NO_CAUSE_FROM,
            outcomes=Counter(row.get("outcome") for row in self.rows),
            ranks=[(n + 1, self.chosen_ranks[n], self.answer_ranks[n]) for n in ranks],
            tallest=max([*self.chosen_ranks.values(), *self.answer_ranks.values()], default=1),
            rows=_embedded(self.rows),
            documents=self.documents,
        )
        file.writelines(part.encode(errors="replace") for part in stream)


def _text(prediction: Prediction | None) -> str:
    return "" if prediction is None or prediction.no_answer else first_answer(prediction)


def _by_question(result: Result) -> dict[str, float]:
    ids = (str(reference.question_id) for reference in result.references)
    return dict(zip(ids, result.of_each_question().tolist(), strict=True))


def _embedded(value: Any) -> Markup:
    """JSON for a script element, which only a `<` could end. Jinja's own doubles Chinese text."""
    return Markup(msgspec.json.encode(value).decode().replace("<", "\\u003c"))
