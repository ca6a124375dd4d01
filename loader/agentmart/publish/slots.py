"""Gives all the marts in one query the same published file, although a client looks the file up for each of them.

The views choose one of a ring of links, the slots, by the time at which the query's transaction began. A publish points
the slots of the time ahead at the new file. Those of the queries that may be under way stay pinned to the old file
until these have found it. A slot names its file directly: a client follows a chain of links one at a time, and so could
pass the first before a publish and the second after it.
"""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

from agentmart.storage.locks import is_open

COUNT, MILLISECONDS = 256, 40
# A query has this long to open its first mart. If it has, the file is open, and it has longer for the others.
LEAST_SECONDS, MOST_SECONDS = 0.2, 1.0


class Slots:
    def __init__(self, folder: Path, current: Path | None) -> None:
        self._folder = folder
        folder.mkdir(exist_ok=True)
        self._new_link = folder / "new"
        self._new_link.unlink(missing_ok=True)
        self._newest = ""
        self._shown_from = 0.0  # The time from which new queries see the newest file.
        self._lock = threading.Lock()
        self._releases: dict[str, threading.Thread] = {}
        self._is_settling = threading.Event()
        if current:  # A killed writer may have left some slots behind.
            self.show(current, None, lead=0)

    def is_pinned(self, file: Path) -> bool:
        return _target(file) in self._releases

    def show(self, file: Path, previous: Path | None, lead: float) -> None:
        """Shows a file to the queries that begin `lead` seconds on, which must cover any delay in pointing one slot."""
        with self._lock:
            self._newest = _target(file)
            if not previous:
                self._point_unpinned()
                return
            self._releases[_target(previous)] = release = threading.Thread(target=self._release, args=(previous,))
            try:
                oldest = _slot_at(time.time() - MOST_SECONDS)
                # The furthest first, so that a delay here puts no old slot after a new one.
                for slot in reversed(range(oldest, oldest + COUNT)):
                    if slot <= _slot_at(time.time() + lead):
                        break
                    self._point(slot)
                    self._shown_from = slot * MILLISECONDS / 1000
            finally:
                release.start()

    def settle(self) -> None:
        """Returns once every new query sees the newest file, and no slot is pinned."""
        self._is_settling.set()
        for release in list(self._releases.values()):
            release.join()
        self._is_settling.clear()

    def _release(self, file: Path) -> None:
        try:
            self._await_shown()
            deadline = time.monotonic() + MOST_SECONDS
            self._is_settling.wait(LEAST_SECONDS)
            # On a failure, the next release or writer points the slots.
            with suppress(OSError):
                while is_open(file) and time.monotonic() < deadline:
                    time.sleep(0.02)
            with self._lock, suppress(OSError):
                self._await_shown()  # There may have been another publish.
                self._point_unpinned(_target(file))
                file.chmod(0o444)  # Sets its change time, from which its grace period runs.
        finally:
            del self._releases[_target(file)]

    def _await_shown(self) -> None:
        time.sleep(min(max(0, self._shown_from - time.time()), MOST_SECONDS))

    def _point_unpinned(self, released: str | None = None) -> None:
        kept = {self._newest, *self._releases} - {released}
        for slot in range(COUNT):
            if self._read(slot) not in kept:
                self._point(slot)

    def _point(self, slot: int) -> None:
        os.symlink(self._newest, self._new_link)
        os.replace(self._new_link, self._link(slot))

    def _read(self, slot: int) -> str:
        try:
            return os.readlink(self._link(slot))
        except OSError:
            return ""

    def _link(self, slot: int) -> str:
        return f"{self._folder}/{slot % COUNT}.duckdb"


def _slot_at(seconds: float) -> int:
    return int(seconds * 1000) // MILLISECONDS


def _target(file: Path) -> str:
    return f"../gen/{file.name}"
