"""A thread for work that the next cycle need not wait for."""

from collections import deque
from collections.abc import Callable
from concurrent import futures

from agentmart.sql import Connection


class Worker:
    """Runs jobs in order, each on a cursor of its own. A job's error is raised by a later call here."""

    def __init__(self, connection: Callable[[], Connection]) -> None:
        self._connection = connection
        self._thread = futures.ThreadPoolExecutor(1)
        self._jobs: deque[futures.Future[None]] = deque()

    def is_busy(self) -> bool:
        while self._jobs and self._jobs[0].done():
            self._jobs.popleft().result()
        return bool(self._jobs)

    def start(self, job: Callable[[Connection], None]) -> None:
        """Jobs must be alike: this one takes the place of any that has not begun."""
        if self.is_busy() and self._jobs[-1].cancel():
            self._jobs.pop()
        cursor = self._connection().cursor()

        def run() -> None:
            with cursor:
                job(cursor.execute("set enable_progress_bar = false"))

        self._jobs.append(self._thread.submit(run))

    def wait(self) -> None:
        self.finish()
        self.is_busy()

    def finish(self) -> None:
        """Waits, and raises nothing."""
        futures.wait(self._jobs)
