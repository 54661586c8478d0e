"""Results, as people read them."""

from typing import Any

from dureader.corpus.writing import write_json

FIGURES = {"f1": "F1", "exact_match": "exact match", "rouge_l": "ROUGE-L", "bleu_4": "BLEU-4"}


def print_json(value: Any) -> None:
    write_json(None, value, indent=None)


def with_intervals(scores: dict[str, Any], sign: str = "") -> str:
    return "  ".join(
        f"{FIGURES[name]} {scores[name]:{sign}6.2f} [{low:{sign}.1f}, {high:{sign}.1f}]"
        for name, (low, high) in scores["interval"].items()
    )


def print_summary(summary: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(summary)
        return
    print(f"scorer: {summary['scorer']}; 95% bootstrap intervals in brackets")
    rows = [("all", summary), *summary["by_source"].items(), *summary["by_type"].items()]
    for name, scores in rows:
        if name != "unknown" or scores["questions"] < summary["questions"]:
            print(f"{name:12}{scores['questions']:7} questions  {with_intervals(scores)}")
    print(
        f"missing predictions: {summary['missing']}; unknown ids: {summary['unknown']}; "
        f"questions without a reference, not scored: {summary['without_reference']}"
    )
    if difference := summary.get("difference"):
        print(f"paired difference from {summary['against']}: {with_intervals(difference, '+')}")
