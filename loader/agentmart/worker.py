"""A thread for work that the next cycle need not wait for."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from agentmart.sql import Connection


class Worker:
    """Runs jobs in order, on a cursor of its own. A job's error is raised by a later call here."""

    def __init__(self, con: Connection) -> None:
        self._cursor = con.cursor()
        self._cursor.execute("set enable_progress_bar = false")
        self._thread = ThreadPoolExecutor(1)
        self._jobs: deque[Future[None]] = deque()

    def is_busy(self) -> bool:
        while self._jobs and self._jobs[0].done():
            self._jobs.popleft().result()
        return bool(self._jobs)

    def start(self, job: Callable[[Connection], None]) -> None:
        """Jobs must be alike: this one takes the place of any that has not begun."""
        if self.is_busy() and self._jobs[-1].cancel():
            self._jobs.pop()
        self._jobs.append(self._thread.submit(job, self._cursor))

    def wait(self) -> None:
        while self._jobs:
            self._jobs.popleft().result()

    def close(self) -> None:
        """Lets the jobs finish. What a failed one left undone is done by the next writer."""
        self._thread.shutdown()
        self._cursor.close()
