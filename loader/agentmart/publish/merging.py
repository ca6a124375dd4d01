"""Merges the small row groups that the daemon's cycles leave in a published file, while the file is a spare.

Done in a cycle, that would hold up publishing for up to a second, once for each file.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import duckdb

from agentmart.publish.generations import Generations
from agentmart.storage.sql import OFFLINE

# About one whole row group of runs.
EVERY_RECORDS = 120_000
# Few enough tasks that a merge ends within seconds.
_CONFIG = OFFLINE | {"threads": 1, "max_vacuum_tasks": 8}


class Merger:
    def __init__(self, generations: Generations) -> None:
        self._generations = generations
        self._records = 0
        self._merged_in: dict[int, int] = {}  # For each file's inode, the round in which it was last merged.

    def count(self, new_records: int) -> None:
        self._records += new_records

    def next_job(self) -> Callable[[], None] | None:
        """Sets aside a spare that is due, and gives the job that merges it and puts it back."""
        round_ = self._records // EVERY_RECORDS
        spare = self._generations.set_aside(lambda path: self._merged_in.get(path.stat().st_ino, 0) < round_)
        if not spare:
            return None
        self._merged_in[self._generations.merging.stat().st_ino] = round_
        return lambda: self._merge(spare)

    def _merge(self, spare: Path) -> None:
        try:
            # A failure costs only the spare. Its cause, such as a full disk, shows in the next cycle.
            with suppress(duckdb.Error, OSError):
                with duckdb.connect(self._generations.merging, config=_CONFIG) as con:
                    con.execute("pragma force_checkpoint; checkpoint")
                self._generations.put_back(spare)
        finally:
            self._generations.discard_merging()
