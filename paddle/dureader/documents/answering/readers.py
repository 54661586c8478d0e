"""The reader of sections that suits a `Reader`."""

from dureader.documents.answering.choice import SectionReader
from dureader.documents.answering.network import NetworkReader
from dureader.reader import Reader


def section_reader(reader: Reader) -> SectionReader:
    return NetworkReader(reader)
