"""The reader of sections that suits a `Reader`."""

from dureader.documents.answering.chat import ChatReader
from dureader.documents.answering.choice import SectionReader
from dureader.documents.answering.network import NetworkReader
from dureader.model.chat.answerer import ChatAnswerer
from dureader.reader import Reader, answerer_of


def section_reader(reader: Reader) -> SectionReader:
    answerer = answerer_of(reader)
    return (
        ChatReader(answerer.chat) if isinstance(answerer, ChatAnswerer) else NetworkReader(reader)
    )
