"""Reads sections with a chat model. It names one and quotes from it, or searches again."""

import logging
from itertools import chain, zip_longest
from pathlib import Path

from dureader.documents.answering.asked import Asked
from dureader.documents.answering.choice import Candidate, Choice, Search
from dureader.documents.answering.reasons import reason_of
from dureader.documents.retrieval.search import SECTIONS_READ, Hit
from dureader.model.chat import prompts, replies
from dureader.model.chat.client import ChatModel
from dureader.terminal import printable

log = logging.getLogger(__name__)

_THRESHOLD = (replies.SURE + replies.UNSURE) / 2
_MOST_WORDINGS = 3
_LONGEST_QUESTION = 2000  # characters


class ChatReader:
    def __init__(self, chat: ChatModel) -> None:
        self.chat = chat

    def read(self, question: str, search: Search) -> Choice:
        """It takes three calls at most: to read, to reword, and to read again."""
        retrieval = search(question)
        hits, question = retrieval.hits, printable(question)[-_LONGEST_QUESTION:]
        candidates = self._pointed_at(question, hits)
        if not candidates:
            more = self._found_by_rewording(question, search, hits)
            hits, candidates = [*hits, *more], self._pointed_at(question, more)
        reason = "The model is not sure." if candidates else reason_of(retrieval, Asked(retrieval))
        return Choice(hits, candidates, _THRESHOLD, reason)

    def _pointed_at(self, question: str, hits: list[Hit]) -> list[Candidate]:
        if not hits:
            return []
        texts = [hit.section.text for hit in hits]
        reply = self.chat.ask(
            prompts.for_a_quote(question, list(zip(map(_title, hits), texts, strict=True)))
        )
        if reply is None:
            log.warning(
                "the model's reply is not in the form that was asked for, so it is no answer"
            )
        if reply is None or replies.declines(reply):
            return []
        if not (found := replies.quoted(reply, texts)):
            self.chat.count("invented")
            log.warning("the model's quote is not in the section that it names, so it is no answer")
            return []
        sureness = replies.confidence_in(reply)
        return [Candidate(hits[found[0]], *found[1], sureness, sureness, replies.label_in(reply))]

    def _found_by_rewording(self, question: str, search: Search, seen: list[Hit]) -> list[Hit]:
        """The best of each wording first, without those that were read."""
        given = (self.chat.ask(prompts.for_rewording(question)) or {}).get("queries")
        given = given if isinstance(given, list) else [given]
        queries = [query for query in given if isinstance(query, str) and query.strip()]
        found = [search(query).hits for query in queries[:_MOST_WORDINGS]]
        new = {_key(hit): hit for hit in chain.from_iterable(zip_longest(*found)) if hit}
        for hit in seen:
            new.pop(_key(hit), None)
        return list(new.values())[:SECTIONS_READ]


def _key(hit: Hit) -> tuple[str, str, str]:
    return hit.file, hit.context, hit.section.text


def _title(hit: Hit) -> str:
    """The file's own name goes to the server, and its folders do not."""
    return " > ".join(filter(None, [Path(hit.file).name, *hit.section.headings, hit.section.lead]))
