"""Indexes in the background, so that a client's greeting is answered at once."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait

from dureader.errors import DuReaderError
from dureader_ask.collection import Collection
from dureader_ask.retrieval.indexed_files import under_way

PATIENCE = 10  # seconds that a tool waits, before it says how far the work is


class Starting:
    def __init__(self, start: Callable[[], Collection]) -> None:
        self.start, self.result = start, self._begun(start)

    def ready(self) -> Collection:
        result = self.result
        if not wait([result], PATIENCE).done:
            raise DuReaderError(f"not ready yet ({under_way[0]}); call again in a moment")
        if result.exception():  # the user may mend it, as by adding files
            self.result = self._begun(self.start)
        return result.result()

    @staticmethod
    def _begun(start: Callable[[], Collection]) -> Future[Collection]:
        result: Future[Collection] = Future()

        def work() -> None:
            try:
                result.set_result(start())
            except Exception as error:  # a tool reports it
                result.set_exception(error)

        threading.Thread(target=work, daemon=True).start()  # it must not hold up the end
        return result
