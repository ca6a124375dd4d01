"""Merges the small row groups that the daemon's cycles leave in a published file, while the file is a spare.

Done in a cycle, that would hold up publishing for up to a second, once for each file.
"""

import threading
from contextlib import suppress
from pathlib import Path

import duckdb

from agentmart.publish.generations import Generations
from agentmart.sql import OFFLINE

# About one whole row group of runs.
EVERY_RECORDS = 120_000
# Few enough tasks that a merge ends within seconds.
_CONFIG = OFFLINE | {"threads": 1, "max_vacuum_tasks": 8}


class Merger:
    def __init__(self, generations: Generations) -> None:
        self._generations = generations
        self._records = 0
        self._merged_in: dict[int, int] = {}  # For each file's inode, the round in which it was last merged.
        self._thread: threading.Thread | None = None

    def count(self, new_records: int) -> None:
        self._records += new_records

    def start_if_due(self) -> None:
        """Call this just before a publish, when a spare is most likely to be free."""
        if self._thread and self._thread.is_alive():
            return
        round_ = self._records // EVERY_RECORDS
        if spare := self._generations.lend(lambda path: self._merged_in.get(path.stat().st_ino, 0) < round_):
            self._merged_in[self._generations.lent.stat().st_ino] = round_
            self._thread = threading.Thread(target=self._merge, args=[spare])
            self._thread.start()

    def finish(self) -> None:
        if self._thread:
            self._thread.join()

    def _merge(self, spare: Path) -> None:
        try:
            # A failure costs only the spare. Its cause, such as a full disk, shows in the next cycle.
            with suppress(duckdb.Error, OSError):
                with duckdb.connect(self._generations.lent, config=_CONFIG) as con:
                    con.execute("pragma force_checkpoint; checkpoint")
                self._generations.take_back(spare)
        finally:
            self._generations.discard_lent()
