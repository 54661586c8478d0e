"""The options of the commands on a user's files."""

from typing import Annotated

from dureader.api.modes import EXTRACTING, READING, refuse, refuse_unused
from dureader.api.options import Options, about
from dureader.errors import UsageError

ON_DOCUMENTS = ["documents", "questions", "synonyms", "embeddings"]
_OF_RECORDS = {
    "train": ["encoding", "skip_bad"],
    "evaluate": [
        *"scorer result_format n_best rank_prior tidy max_p_num".split(),
        *EXTRACTING,
        *READING,
    ],
}


class AskOptions(Options, frozen=True, kw_only=True):
    documents: Annotated[list[str], about("in place of records: your files or folders")] = []
    questions: Annotated[str, about("on those documents: JSON Lines, CSV, TSV or XLSX")] = ""
    synonyms: Annotated[
        str, about("a file of your own words, and the documents' words for them")
    ] = ""
    embeddings: Annotated[
        str, about("also search by meaning: `default`, or a sentence-transformers name or folder")
    ] = ""

    def check_for(self, mode: str) -> None:
        """For `train` or `evaluate` on documents."""
        if not (self.documents and self.questions):
            raise UsageError("--documents and --questions go together")
        if self.trainset or self.devset or self.testset:
            raise UsageError("name either --documents and --questions, or files of records")
        refuse_unused(self, [mode], ON_DOCUMENTS)
        refuse(self, _OF_RECORDS[mode], "with --documents")
