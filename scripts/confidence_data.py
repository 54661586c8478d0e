"""Questions on folders that the readers have not trained on, to fit the confidence of `ask`.

People also ask what their files do not hold. So some questions are asked again without their
file, and some are asked of the other folder.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from dureader.corpus.writing import whole_file
from dureader.documents.evaluation.questions import Labelled, read_questions
from everyday_data import is_held_back
from reader_data import read_sources

_OTHER_ARTICLES = 300

Folder = tuple[list[Path], list[Labelled]]  # its files, and the questions on them


def held_back_folders(data: Path, articles: Path) -> Iterator[Folder]:
    """The encyclopaedia's articles are written to `articles`."""
    folder = data / "everyday/documents"
    questions = read_questions(str(data / "everyday/questions.jsonl"))
    questions = [question for question in questions if is_held_back(question.file or "")]
    yield [folder], [question for number, question in enumerate(questions) if number % 3]
    others = [
        p
        for p in sorted(folder.rglob("*.md"))
        if not is_held_back(p.relative_to(folder).as_posix())
    ]
    yield others, _without_answers(questions[::6])

    everyday, questions = questions, _write_articles(data, articles)
    yield [folder], _without_answers(questions[2::25])
    yield [articles], _without_answers(everyday[3::15])
    yield [articles], questions[::5]
    yield [articles / "others"], _without_answers(questions[1::20])


def _write_articles(data: Path, folder: Path) -> list[Labelled]:
    """Gives the questions on those that are held back."""
    contexts: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    questions = []
    for source in read_sources(data):
        name = f"{zlib.crc32(source.title.encode()):08x}.md"
        if source.is_held_back:
            questions.append(Labelled(source.question, [source.answer], name))
        contexts[f"held/{name}" if source.is_held_back else f"others/{name}", source.title][
            source.context
        ] = None
    others = sorted(key for key in contexts if key[0].startswith("others"))[_OTHER_ARTICLES:]
    for path, title in contexts.keys() - set(others):
        if not (folder / path).exists():
            with whole_file(folder / path) as file:
                file.write("\n\n".join([f"# {title}", *contexts[path, title]]).encode())
    return questions


def _without_answers(questions: list[Labelled]) -> list[Labelled]:
    return [Labelled(question.question, []) for question in questions]
