import numpy as np

from dureader_ask.answering.choice import Candidate, Choice
from dureader_ask.answering.confidence import with_confidence
from dureader_ask.evaluation.fitting import Trial, fit_confidence, safe_threshold
from dureader_ask.evaluation.labelled import Labelled
from dureader_ask.retrieval.search import Hit
from helpers import sections

HIT = Hit("a.txt", 0, sections("a.txt", "对的，错的。")[0], "")


def trials(count, seed, noise):
    """The right candidate has more of `match`, and a third of the questions have none."""
    rng = np.random.default_rng(seed)
    for number in range(count):
        question = Labelled(f"第{number}个是什么？", ["对的"] if number % 3 else [])
        candidates = [Candidate(HIT, 0, 2), Candidate(HIT, 3, 5)]
        for candidate, mean in zip(candidates, (bool(question.answers), 0), strict=True):
            candidate.evidence = {"bias": 1.0, "match": rng.normal(mean, noise)}
            candidate.agreeing = [candidate]
        yield Trial(question, Choice([HIT], candidates, 0))


def test_a_fit_keeps_the_promise_on_other_questions():
    fitted = fit_confidence([list(trials(600, 0, noise=0.4))])
    given = [
        trial.worth[best] > 0
        for trial in trials(1000, 1, noise=0.4)
        if (best := with_confidence(trial.choice.candidates, fitted)[0]).confidence
        >= fitted.threshold
    ]
    assert len(given) > 200 and np.mean(given) >= 0.9


def test_evidence_that_says_nothing_gives_no_fit():
    assert fit_confidence([list(trials(300, 0, noise=50))]) is None


def test_a_few_right_answers_are_no_margin():
    assert safe_threshold([(0.9, True)] * 20) > 1
    assert safe_threshold([(0.9, True)] * 50 + [(0.7, False)] * 9) == 0.71
