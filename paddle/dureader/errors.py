"""The failures that a user can mend. The command line prints them without a traceback."""


class DuReaderError(Exception):
    """Bad input, a missing file, or a run that cannot go on. The message names the cause."""


class UsageError(DuReaderError):
    """Options that are wrong, or wrong together."""


class ChatError(DuReaderError):
    """A call to a chat server failed. It must never pass for a question without an answer."""


class QuestionFailed(ChatError):
    """The call failed for this question, and may well work for the next."""


class MissingExtra(DuReaderError):
    """An optional part of the package is not installed."""

    @classmethod
    def of(cls, purpose: str, extra: str) -> "MissingExtra":
        command = f'pip install ".[{extra}]"'
        return cls(f"{purpose} needs the extra `{extra}`; in the dureader checkout, run: {command}")


class Unreadable(DuReaderError):
    """A fault that is certainly the file's own, so it lasts until the file changes."""
