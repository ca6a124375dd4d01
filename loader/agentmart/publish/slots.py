"""Gives all the marts in one query the same published file, although a client looks the file up for each of them.

The views choose one of a ring of links, the slots, by the time at which the query's transaction began. A slot leads to
`current.duckdb`. Just before that link is swapped, the slots of the queries that may be under way are pinned to the old
file, and they are let go once those queries have found it. So a query that is slow to start does not see a file that
the queries after it cannot yet see.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agentmart.storage.locks import is_open

COUNT, MILLISECONDS = 256, 20
# A query has this long to open its first mart. If it has, the file is open, and it has longer for the others.
LEAST_SECONDS, MOST_SECONDS = 0.2, 1.0

_CURRENT = "../current.duckdb"


class Slots:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(exist_ok=True)
        self._pinned_until = 0.0  # The time from which new queries see the current file.
        self._lock = threading.Lock()
        self._releases: dict[Path, threading.Thread] = {}
        self._is_settling = threading.Event()
        for slot in range(COUNT):  # A killed writer may have left some pinned.
            if not self._is_free(slot):
                self._point(slot, _CURRENT)

    def is_pinned(self, file: Path) -> bool:
        return file in self._releases

    @contextmanager
    def pinned(self, file: Path, lead: float) -> Iterator[None]:
        """For a block that takes under `lead` seconds to swap the link. New queries see the swap only after those."""
        slots: list[int] = []
        with self._lock:
            slot = _slot_at(time.time() - MOST_SECONDS)
            try:
                while slot <= _slot_at(time.time() + lead):
                    if self._is_free(slot):
                        self._point(slot, f"../gen/{file.name}")
                        slots.append(slot)
                    slot += 1
                yield
            finally:
                earlier = min(self._pinned_until, time.time() + MOST_SECONDS)  # The clock may have been set back.
                self._pinned_until = max(earlier, slot * MILLISECONDS / 1000)
                self._releases[file] = release = threading.Thread(target=self._release, args=(file, slots))
                release.start()

    def settle(self) -> None:
        """Returns once every new query sees the current file, and no slot is pinned."""
        self._is_settling.set()
        for release in list(self._releases.values()):
            release.join()
        self._is_settling.clear()

    def _release(self, file: Path, slots: list[int]) -> None:
        try:
            self._await_last_swap()
            deadline = time.monotonic() + MOST_SECONDS
            self._is_settling.wait(LEAST_SECONDS)
            # On a failure, the next writer lets go of them.
            with suppress(OSError):
                while is_open(file) and time.monotonic() < deadline:
                    time.sleep(0.02)
            with self._lock, suppress(OSError):
                self._await_last_swap()  # There may have been another.
                for slot in slots:
                    self._point(slot, _CURRENT)
                file.chmod(0o444)  # Sets its change time, from which its grace period runs.
        finally:
            self._releases.pop(file, None)

    def _await_last_swap(self) -> None:
        time.sleep(min(max(0, self._pinned_until - time.time()), MOST_SECONDS))

    def _is_free(self, slot: int) -> bool:
        with suppress(OSError):
            return os.readlink(self._link(slot)) == _CURRENT
        return False

    def _link(self, slot: int) -> str:
        return f"{self._folder}/{slot % COUNT}.duckdb"

    def _point(self, slot: int, target: str) -> None:
        link = self._link(slot)
        with suppress(FileNotFoundError):
            os.unlink(f"{link}.new")
        os.symlink(target, f"{link}.new")
        os.replace(f"{link}.new", link)


def _slot_at(seconds: float) -> int:
    return int(seconds * 1000) // MILLISECONDS
