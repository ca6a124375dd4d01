"""A thread for work that a cycle need not wait for."""

from collections.abc import Callable
from concurrent import futures


class Worker:
    """Runs one job at a time. A job's error is raised by the next call of `is_busy` or `wait`."""

    def __init__(self) -> None:
        self._thread = futures.ThreadPoolExecutor(1)
        self._job: futures.Future[None] | None = None

    def is_busy(self) -> bool:
        if self._job and self._job.done():
            self.wait()
        return bool(self._job)

    def start(self, job: Callable[[], None]) -> None:
        self.wait()
        self._job = self._thread.submit(job)

    def wait(self) -> None:
        job, self._job = self._job, None
        if job:
            job.result()

    def finish(self) -> None:
        """Waits, and raises nothing."""
        futures.wait([self._job] if self._job else [])
