"""The failures that a user can mend. The command line prints them without a traceback."""


class DuReaderError(Exception):
    """Bad input, a missing file, or a run that cannot go on. The message names the cause."""


class UsageError(DuReaderError):
    """Options that are wrong, or wrong together."""
