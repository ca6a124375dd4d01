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
    content_id: int | None = None
    unread: int = 0
    problem: str | None = None

    @classmethod
    def of(cls, stat: os.stat_result) -> "File":
        return cls(stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)

    def is_unchanged(self, stat: os.stat_result) -> bool:
        if (self.size, self.mtime_ns) != (stat.st_size, stat.st_mtime_ns):
            return False
        # A forgotten file has no content to be recognised by, and must stay forgotten when its home moves.
        is_forgotten = self.content_id is None and self.problem is None
        return is_forgotten or (self.inode, self.ctime_ns) == (stat.st_ino, stat.st_ctime_ns)


def read_files(con: Connection) -> dict[Key, File]:
    return {row[:2]: File(*row[2:]) for row in con.execute("from state.files").fetchall()}


def unread_size(known: File | None, stat: os.stat_result) -> int:
    """Roughly how much of a changed file is still to read."""
    grew = known and known.inode == stat.st_ino and 0 <= known.size < stat.st_size
    return stat.st_size - known.size if known and grew else stat.st_size
