"""Remembers what has been read, and recognises it under any name.

A *content* is a sequence of records that only grows. A *file* is a name that held some content when last seen.
Rotation, compression and moves give a content new files; truncation and replacement give a file new content.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass

from agentmart.errors import AgentmartError
from agentmart.home import Home
from agentmart.ingest.files import File, Key, read_files
from agentmart.ingest.source import Progress, Source
from agentmart.storage.sql import Connection

Rows = Sequence[tuple[object, ...]]

_COMPRESSED = re.compile(r"\.(gz|zst)$")
_NUMBERED = re.compile(r"[._-]\d[\dT:._-]*$")
_NUMBERED_STEM = re.compile(r"[._-]\d[\dT:._-]*(?=\.[a-z]+$)")


@dataclass
class Content:
    id: int
    stream: str
    name: str
    head: str
    is_document: bool
    progress: Progress


@dataclass
class Change:
    """Rows to replace in one of the ledger's tables."""

    table: str
    key: list[str]
    old_keys: Rows
    new_rows: Rows

    def save(self, con: Connection) -> None:
        if self.old_keys:
            with con.appender(f"state.{self.table}", action="delete", key=self.key) as deleter:
                deleter.append_rows(self.old_keys)
            with con.appender(f"state.{self.table}") as inserter:
                inserter.append_rows(self.new_rows)


def is_rotation(original: str, copy: str) -> bool:
    """Whether `copy` is named as rotation names things: app.log.1, app.log.gz or app-2026-01-31.log."""
    original, copy = os.path.basename(original), os.path.basename(copy)
    if original == copy:
        return False
    original, copy = _COMPRESSED.sub("", original), _COMPRESSED.sub("", copy)
    return _NUMBERED.sub("", original) == _NUMBERED.sub("", copy) or original == _NUMBERED_STEM.sub("", copy)


class Ledger:
    """Held in memory. Its changes are saved in the transaction that appends their records."""

    def __init__(self, con: Connection, home: Home) -> None:
        self._home = home
        self.files = read_files(con)
        self._contents: dict[int, Content] = {}
        self._by_head: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._by_inode = {file.inode: file.content_id for file in self.files.values()}
        self._names: dict[int | None, set[str]] = defaultdict(set)
        self._last_id = 0
        self._changed_files: set[Key] = set()
        self._changed_contents: set[int] = set()
        for id_, stream, name, head, is_document, *progress in con.execute(
            "from state.contents order by content_id"
        ).fetchall():
            self._add(Content(id_, stream, name, head, is_document, Progress(*progress)))
        for (_, name), file in self.files.items():
            self._names[file.content_id].add(name)
        self.troubled = {key for key, file in self.files.items() if file.problem or file.unread}

    @property
    def has_changes(self) -> bool:
        return bool(self._changed_files or self._changed_contents)

    def identify(self, key: Key, source: Source, is_loaded_part: Callable[[Content], bool]) -> Content | None:
        """The content that the file holds, known or new. None if it has no whole record yet."""
        known = self.files.get(key)
        own = self._contents.get(known.content_id or 0) if known else None
        # The common case, an append, is confirmed by the last bytes read, whatever the size of the file.
        grew = known and known.inode == source.stat.st_ino and known.size < source.stat.st_size
        if own and grew and own.progress.position > 1 << 20 and source.has_tail(own.progress):
            return own
        if not (found := source.head()):
            return None
        head, is_document = found
        # Where many files open with the same record, only the likely ones are compared.
        ids = [own.id if own else None, self._by_inode.get(source.stat.st_ino), *self._by_head[key[0], head][:-17:-1]]
        candidates = [
            content
            for content in (self._contents.get(id_ or 0) for id_ in dict.fromkeys(ids))
            if content and (content.stream, content.head) == (key[0], head)
            if self._may_be_at(content, key[1], source)
        ]
        for content in candidates:
            if source.starts_with(content.progress):
                return content
        for content in candidates:
            if source.size < content.progress.position and is_loaded_part(content):
                return content
        return self._add(Content(self._last_id + 1, *key, head, is_document, Progress()))

    def advance(self, content: Content, progress: Progress) -> None:
        content.progress = progress
        self._changed_contents.add(content.id)

    def note(self, key: Key, file: File | None) -> None:
        """Records what a name holds now. None means that it is gone."""
        if (old := self.files.pop(key, None)) is not None:
            self._names[old.content_id].discard(key[1])
        self.troubled.discard(key)
        if file:
            self.files[key] = file
            self._names[file.content_id].add(key[1])
            self._by_inode[file.inode] = file.content_id
            if file.problem or file.unread:
                self.troubled.add(key)
        if file != old:
            self._changed_files.add(key)

    def take_changes(self) -> list[Change]:
        """What has changed since the last call, as it stands now."""
        contents = [self._contents[id_] for id_ in self._changed_contents]
        content_rows = [(c.id, c.stream, c.name, c.head, c.is_document, *astuple(c.progress)) for c in contents]
        files = list(self._changed_files)
        file_rows = [(*key, *self.files[key]) for key in files if key in self.files]
        self._changed_files, self._changed_contents = set(), set()
        return [
            Change("contents", ["content_id"], [(content.id,) for content in contents], content_rows),
            Change("files", ["stream", "name"], files, file_rows),
        ]

    def _add(self, content: Content) -> Content:
        self._contents[content.id] = content
        self._by_head[content.stream, content.head].append(content.id)
        self._last_id = content.id
        return content

    def _may_be_at(self, content: Content, name: str, source: Source) -> bool:
        """A file that equals another, still in place, is a second delivery unless it is that file's rotation."""
        names = self._names[content.id]
        if name in names or any(is_rotation(known, name) for known in (content.name, *names)):
            return True
        return not any(self._still_holds(content, other, source) for other in names)

    def _still_holds(self, content: Content, name: str, source: Source) -> bool:
        path = self._home.root / name
        try:
            stat = path.stat()
            if os.path.samestat(stat, source.stat):
                return False  # Two names for one file.
            if self.files[content.stream, name].is_unchanged(stat):
                return True
            other = Source(str(path), self._home.data)
        except (OSError, AgentmartError):
            return False
        try:
            return other.has_tail(content.progress)
        finally:
            other.close()
