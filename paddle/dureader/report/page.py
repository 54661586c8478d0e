"""Gathers the answered questions into one self-contained HTML page."""

from collections import Counter
from typing import Any, BinaryIO

import jinja2
import msgspec
from markupsafe import Markup

from dureader.data.records import Prediction, Reference
from dureader.readers.answers import Reading
from dureader.report.analysis import LOSSES, NO_CAUSE_FROM, Case, cause, losses
from dureader.report.marking import OTHER, PREDICTED, marked_documents
from dureader.report.placing import placed
from dureader.scoring.comparison import difference
from dureader.scoring.results import FIGURES, Result, Scores, score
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
        self.shares: list[list[float | None]] = []
        self.chosen_ranks: Counter[int] = Counter()
        self.answer_ranks: Counter[int] = Counter()
        self.without_a_rank = 0  # declined, missing, or from elsewhere

    def compare_with(self, name: str, predictions: list[Prediction]) -> None:
        self.against, self.others = name, {str(line.question_id): line for line in predictions}

    def add(
        self, case: Case, prediction: Prediction | None, reading: Reading | None = None
    ) -> None:
        """Without a model's `reading`, the prediction's text is sought in the documents."""
        reference, text = case.reference, _text(prediction)
        answers = reading.answers if reading else []
        answer = answers[0] if answers and text else placed(case, text)
        given = text if prediction else None
        shares = losses(case, given, answer.document if answer else None)
        self.predictions += [prediction] if prediction else []
        self.references.append(reference)
        if reference.answers:
            self.shares.append(shares)
        if case.answer_document is not None:
            self.chosen_ranks.update([answer.document] if answer else [])
            self.without_a_rank += not answer
            self.answer_ranks[case.answer_document] += 1
        row = {
            "id": str(reference.question_id),
            "question": case.question,
            "source": reference.source,
            "type": reference.question_type or reference.category or "unknown",
            "prediction": text,
            "references": reference.answers,
            "score": None,
            "lost": [s and round(100 * s, 1) for s in shares[1:]] if reference.answers else None,
            "loss": cause(reference, given, shares),
            "rank": answer.document + 1 if answer else None,
        }
        other = _text(self.others.get(str(reference.question_id)))
        if self.against:
            row |= {"other": other, "difference": None, "outcome": "not scored"}
            if reference.answers or reference.is_impossible:
                if not prediction:
                    row["outcome"] = "missing here"
                elif row["id"] not in self.others:
                    row["outcome"] = "missing in the other"
        self.rows.append(row)
        marked = marked_documents(case, {PREDICTED: answer, OTHER: placed(case, other)})
        for document in marked:
            document["probability"] = (
                reading.documents.get(document["rank"] - 1) if reading else None
            )
        others = [(a.text, a.document + 1, a.score) for a in answers[bool(text) :]]
        self.documents.append(_embedded({"documents": marked, "others": others}))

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
                if row.get("outcome") == "not scored":
                    outcome = "won" if gap > 0 else "lost" if gap < 0 else "tied"
                    row |= {"difference": round(gap, 1), "outcome": outcome}
        return summary

    def _common_difference(self) -> Scores | None:
        """On the questions that both have. None if that is all of them, or none."""
        both = self.others.keys() & {str(line.question_id) for line in self.predictions}
        scored = [own for own in self.references if own.answers or own.is_impossible]
        common = [own for own in scored if str(own.question_id) in both]
        if len(common) in (0, len(scored)):
            return None
        sides = self.predictions, list(self.others.values())
        return difference(*(score(side, common, self.scorer) for side in sides))

    def _mean_shares(self) -> list[tuple[str, float | None, int]]:
        """Each with the number of questions on which it was not measured."""
        means = []
        for number, name in enumerate(("reached", *LOSSES)):
            known = [share for shares in self.shares if (share := shares[number]) is not None]
            mean = 100 * sum(known) / len(self.shares) if known else None
            means.append((name, mean, len(self.shares) - len(known)))
        return means

    def write(self, file: BinaryIO) -> None:
        ours, theirs = self.results()
        summary = self._score(ours, theirs)
        ranks = range(max([*self.chosen_ranks, *self.answer_ranks], default=-1) + 1)
        columns = [(str(n + 1), self.chosen_ranks[n], self.answer_ranks[n]) for n in ranks]
        columns += [("no document", self.without_a_rank, 0)] if self.without_a_rank else []
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("dureader.report", "."), autoescape=True
        )
        stream = environment.get_template("page.html").generate(
            title=self.title,
            summary=summary,
            other=theirs.summary() if self.against else None,
            common=self._common_difference(),
            names=FIGURES,
            shares=self._mean_shares(),
            no_cause_from=NO_CAUSE_FROM,
            outcomes=Counter(row.get("outcome") for row in self.rows),
            ranks=columns,
            tallest=max([1, *(count for _, *counts in columns for count in counts)]),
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
