"""What each file looked like when it was last read."""

import os
from typing import NamedTuple

from agentmart.storage.sql import Connection

Key = tuple[str, str]  # A stream, and a file's name.


class File(NamedTuple):
    inode: int
    size: int
    mtime_ns: int
    ctime_ns: int
    content_id: int | None = None  # What it holds, or last held.
    unread: int = 0
    problem: str | None = None
    is_empty: bool = False  # It has no whole record now.
    is_unsure: bool = False  # It is to be read again, even if it does not change.

    @classmethod
    def of(cls, stat: os.stat_result) -> File:
        return cls(stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)

    @property
    def holds(self) -> int | None:
        return None if self.is_empty else self.content_id

    def is_unchanged(self, stat: os.stat_result) -> bool:
        if (self.size, self.mtime_ns) != (stat.st_size, stat.st_mtime_ns):
            return False
        # Storage format 1 kept no content for a forgotten file, which must stay forgotten when its home moves.
        is_forgotten = self.content_id is None and self.problem is None
        return is_forgotten or (self.inode, self.ctime_ns) == (stat.st_ino, stat.st_ctime_ns)


def read_files(
    con: Connection, where: str = "name like 'inbox/%' or problem is not null", *values: object
) -> dict[Key, File]:
    return {row[:2]: File(*row[2:]) for row in con.execute(f"from state.files where {where}", values).fetchall()}


def unread_size(known: File | None, stat: os.stat_result) -> int:
    """Roughly how much of a changed file is still to read."""
    grew = known and known.inode == stat.st_ino and 0 <= known.size < stat.st_size
    return stat.st_size - known.size if known and grew else stat.st_size
