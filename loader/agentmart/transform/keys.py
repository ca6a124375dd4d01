"""Tells a cycle how far back it must search for duplicates, so that its cost does not grow with history.

The lookup keys of earlier batches are kept in sorted files, which are searched without being read whole; DuckDB's own
indexes must stay in memory. The files only narrow the models' search, and are made again if one is lost.
"""

from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from agentmart.storage.disk import sync
from agentmart.storage.sql import Connection, scalar, transaction

Keys = NDArray[np.int64]

# The models search this many of the latest rows themselves, in about a millisecond.
UNINDEXED_ROWS = 200_000
# Bounds the memory and the pause of writing one file.
FILE_KEYS = 4_000_000
# For more new rows than this, one pass over history is as quick as looking each up.
BULK_ROWS = 1_000_000

# A file counts only while it is listed here, so a restored warehouse cannot be paired with files that are not its own.
_TABLE = """
create table if not exists state.key_files (name varchar, first_batch bigint, last_batch bigint, builds varchar)
"""


@dataclass
class _File:
    name: str
    first_batch: int
    last_batch: int
    keys: Keys

    def has_any(self, keys: Keys) -> bool:
        return bool(len(self.keys) and (self.keys.take(self.keys.searchsorted(keys), mode="clip") == keys).any())


class KeyIndex:
    """`columns` names the lookup keys of each staging model. Make a new index after any dbt command."""

    def __init__(self, con: Connection, folder: Path, columns: dict[str, list[str]]) -> None:
        self._con = con
        self._folder = folder
        self._columns = columns
        self._unindexed: dict[int, int] = {}  # The rows of each later batch.
        self._builds = scalar(
            con, "select string_agg(build order by name) from state.models where list_contains(?, name)", list(columns)
        )
        con.execute(_TABLE)
        listed = con.execute(
            "select name, first_batch, last_batch from state.key_files where builds = ? order by first_batch",
            [self._builds],
        )
        try:
            self._files = [self._open(*row) for row in listed.fetchall()]
        except OSError, ValueError, EOFError:
            self._files = []
        folder.mkdir(exist_ok=True)
        self._delete_unlisted()

    def first_match(self, done_batch: int) -> int:
        """No batch before this one shares a key with a batch after `done_batch`. Staging must be up to date."""
        self._count_new_batches()
        new = [batch for batch in self._unindexed if batch > done_batch]
        if not self._files or done_batch < self._last_batch or sum(map(self._unindexed.__getitem__, new)) > BULK_ROWS:
            return 0
        return self._first_with(self._keys(done_batch + 1, max(new, default=0)))

    def first_holding(self, done_batch: int, columns: dict[str, str]) -> int:
        """No batch before this one has a key that the new rows of these models name."""
        new = " union all ".join(
            f"select {key} from {model} where batch_id > {done_batch}" for model, key in columns.items()
        )
        return self._first_with(self._sorted(new)) if self._files else 0

    def _first_with(self, keys: Keys) -> int:
        return next((file.first_batch for file in self._files if file.has_any(keys)), self._last_batch + 1)

    def update(self) -> None:
        """Takes in the batches that `first_match` has seen, once they are many. They must be committed."""
        if sum(self._unindexed.values()) < UNINDEXED_ROWS:
            return
        keys_a_row, rows = max(map(len, self._columns.values())), 0
        for batch, count in sorted(self._unindexed.items()):
            if rows and keys_a_row * (rows + count) > FILE_KEYS:
                self._add(batch - 1)
                rows = 0
            rows += count
        self._add(max(self._unindexed))
        self._unindexed = {}
        with transaction(self._con):
            self._con.execute("delete from state.key_files")
            with self._con.appender("state.key_files") as table:
                table.append_rows([(f.name, f.first_batch, f.last_batch, self._builds) for f in self._files])
        self._delete_unlisted()

    @property
    def _last_batch(self) -> int:
        return self._files[-1].last_batch if self._files else 0

    def _delete_unlisted(self) -> None:
        for path in set(self._folder.iterdir()) - {self._folder / file.name for file in self._files}:
            path.unlink()

    def _count_new_batches(self) -> None:
        known = max(self._unindexed, default=self._last_batch)
        rows = " union all ".join(f"select batch_id from {model} where batch_id > {known}" for model in self._columns)
        self._unindexed.update(self._con.execute(f"select batch_id, count(*) from ({rows}) group by 1").fetchall())

    def _add(self, last_batch: int) -> None:
        first_batch = self._last_batch + 1
        keys = self._keys(first_batch, last_batch)
        # Files of like size merge, so that they stay few and a key is rewritten only a few times.
        while self._files and len(self._files[-1].keys) <= min(2 * len(keys), FILE_KEYS - len(keys)):
            earlier = self._files.pop()
            first_batch, keys = earlier.first_batch, np.sort(np.concatenate([earlier.keys, keys]))
        name = f"{uuid4().hex}.npy"
        np.save(self._folder / name, keys)
        sync(self._folder / name)
        self._files.append(self._open(name, first_batch, last_batch))

    def _open(self, name: str, first_batch: int, last_batch: int) -> _File:
        return _File(name, first_batch, last_batch, np.load(self._folder / name, mmap_mode="r"))

    def _keys(self, first_batch: int, last_batch: int) -> Keys:
        keys = " union all ".join(
            f"select {column} as key from {model} where batch_id between {first_batch} and {last_batch}"
            for model, columns in self._columns.items()
            for column in columns
        )
        return self._sorted(keys)

    def _sorted(self, query: str) -> Keys:
        return np.sort(self._con.execute(f"from ({query}) as keys (key) where key is not null").fetchnumpy()["key"])
