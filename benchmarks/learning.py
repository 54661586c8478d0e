"""Does the baseline learn, and what do its two updates gain? About 80 minutes of one core.

    python benchmarks/learning.py CMRC_FOLDER --picture docs/baseline/learning.svg

Each question of CMRC 2018 gets the three contexts that BM25 ranks first, with their sentences as
paragraphs. The `baseline` recipe, at reduced sizes, trains on more and more of them. At the full
size, `single` extraction is trained too. Each model answers with and without the prior. The pass
is chosen on held-back training questions. Run it again to go on.
"""

import argparse
import json
import math
import random
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import dureader
from dureader.baseline.segmentation import segment
from dureader.extensions.language.bm25 import Bm25, rarity
from dureader.files.writing import json_line, whole_file
from dureader.scoring.comparison import Row

SIZES = ("300", "1000", "3000", "all")
SEEDS = (1, 2, 3)
HELD_BACK = 400
SCORED = 1000
DOCUMENTS = 3
SETTINGS: dict[str, Any] = {
    "embed_size": 64,
    "hidden_size": 32,
    "max_p_num": DOCUMENTS,
    "max_p_len": 200,
    "max_a_len": 40,
    "batch_size": 16,
    "learning_rate": 0.003,
    "pass_num": 4,
}


class Search:
    def __init__(self, texts: list[str]) -> None:
        bags = [Counter(segment(text)) for text in texts]
        mean_length = sum(bag.total() for bag in bags) / len(bags)
        self.size = len(bags)
        self.postings: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for number, bag in enumerate(bags):
            for word, count in bag.items():
                self.postings[word].append(
                    (number, Bm25(1.2, 0.75).strength(count, bag.total() / mean_length))
                )

    def best(self, question: str, count: int) -> list[int]:
        scores: dict[int, float] = defaultdict(float)
        for word in sorted(set(segment(question))):
            found = self.postings.get(word, [])
            of_the_word = float(rarity(len(found), self.size))
            for number, weight in found:
                scores[number] += of_the_word * weight
        return sorted(scores, key=lambda number: -scores[number])[:count]


def records_of(path: Path) -> list[dict[str, Any]]:
    """In a random order of the contexts, so that a held-back context is not trained on."""
    articles = json.loads(path.read_text(encoding="utf-8"))["data"]
    contexts = [(a.get("title", ""), part) for a in articles for part in a["paragraphs"]]
    random.Random(0).shuffle(contexts)
    index = Search([f"{title} {part['context']}" for title, part in contexts])
    documents = []
    for title, part in contexts:
        sentences = re.findall(r"[^。！？]+[。！？]*", part["context"])
        words = list(map(segment, sentences))  # once, and not in each run
        documents.append({"title": title, "paragraphs": sentences, "segmented_paragraphs": words})

    return [
        {
            "question_id": asked["id"],
            "question": asked["question"],
            "answers": [str(answer["text"]) for answer in asked["answers"]],
            "documents": [
                documents[found] | {"is_selected": found == number}
                for found in index.best(asked["question"], DOCUMENTS)
            ],
        }
        for number, (_, part) in enumerate(contexts)
        for asked in part["qas"]
    ]


def write_sets(cmrc: Path, work: Path) -> None:
    records = records_of(cmrc / "train.json")
    sets = {"held-back": records[:HELD_BACK], "train-all": records[HELD_BACK:]}
    sets |= {f"train-{size}": sets["train-all"][: int(size)] for size in SIZES[:-1]}
    sets["dev"] = records_of(cmrc / "dev.json")[:SCORED]
    for name, chosen in sets.items():
        with whole_file(work / f"{name}.json") as file:
            file.writelines(map(json_line, chosen))


def answers_of(work: Path, size: str, extraction: str, seed: int) -> Path:
    """The folder with `with.json` and `without.json`."""
    folder = work / f"{size}-{extraction}-{seed}"
    if not (folder / "without.json").exists():
        best = dureader.train(
            work / f"train-{size}.json",
            devset=work / "held-back.json",
            save_dir=folder / "models",
            vocab_dir=work / f"vocab-{size}-{extraction}",
            extraction=extraction,
            random_seed=seed,
            resume=True,
            **SETTINGS,
        )
        for name, prior in (("with", None), ("without", "none")):
            dureader.predict(
                best, work / "dev.json", result_dir=folder, result_name=name, rank_prior=prior
            )
    return folder


def picture(curves: dict[str, list[Row]], sizes: list[int]) -> str:
    """ROUGE-L over the logarithm of the size, with 95% intervals."""
    span = math.log(sizes[-1] / sizes[0])
    lefts = [60 + 300 * math.log(size / sizes[0]) / span for size in sizes]

    def top(score: float) -> float:
        return round(200 - 4.5 * score, 1)

    def text(x: float, y: float, words: str, style: str = 'text-anchor="middle"') -> str:
        return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{words}</text>'

    parts = ['<rect width="500" height="245" fill="white"/>', text(40, 12, "ROUGE-L")]
    for score in range(0, 50, 10):
        parts.append(f'<path d="M45 {top(score)}H370" stroke="#ddd"/>')
        parts.append(text(32, top(score) + 4, str(score)))
    parts += [text(x, 218, f"{size:,}") for x, size in zip(lefts, sizes, strict=True)]
    parts.append(text(210, 238, "training questions"))
    for (name, rows), colour in zip(curves.items(), ("#1565c0", "#b45309"), strict=True):
        figures = [row.figures["rouge_l"] for row in rows]
        pairs = list(zip(lefts, figures, strict=True))
        line = "L".join(f"{x:.0f} {top(figure.mean)}" for x, figure in pairs)
        bars = "".join(f"M{x:.0f} {top(f.interval[0])}V{top(f.interval[1])}" for x, f in pairs)
        parts.append(f'<path d="M{line}{bars}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts.append(text(375, top(figures[-1].mean) + 4, name, f'fill="{colour}"'))
    head = 'xmlns="http://www.w3.org/2000/svg" width="500" height="245"'
    return "\n".join([f'<svg {head} font-family="sans-serif" font-size="12">', *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cmrc", type=Path, help="the folder with train.json and dev.json")
    parser.add_argument("--work", type=Path, default=Path("data/learning"))
    parser.add_argument("--picture", type=Path, help="write the curve to this SVG file")
    args = parser.parse_args()
    work, dev = args.work, args.work / "dev.json"
    if not dev.exists():
        write_sets(args.cmrc, work)

    def files(size: str, extraction: str, prior: str) -> list[Path]:
        return [answers_of(work, size, extraction, seed) / f"{prior}.json" for seed in SEEDS]

    curves = {}
    for prior in ("with", "without"):
        curve = dureader.compare({size: files(size, "baseline", prior) for size in SIZES}, dev)
        curves[f"{prior} the prior"] = curve.rows
        print(f"By the number of training questions, {prior} the prior\n{curve.table()}")
    systems = {
        f"{extraction}, {prior} the prior": files("all", extraction, prior)
        for extraction in ("baseline", "single")
        for prior in ("with", "without")
    }
    print(f"The two updates, on all training questions\n{dureader.compare(systems, dev).table()}")
    if args.picture:
        sizes = [(work / f"train-{size}.json").read_bytes().count(b"\n") for size in SIZES]
        args.picture.write_text(picture(curves, sizes), encoding="utf-8")


if __name__ == "__main__":
    main()
