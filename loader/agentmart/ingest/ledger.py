"""Remembers what has been read.

A *content* is a sequence of records that only grows. A *file* is a name that held some content when last seen.
Rotation, compression and copies give a content new files; truncation and edits give a file new content.

Only the files in the inbox, and their contents, are held in memory. The rest is looked up in the warehouse.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from agentmart.ingest import marks, received
from agentmart.ingest.files import File, Key, read_files
from agentmart.ingest.source import Chunk, Progress
from agentmart.storage.sql import Connection

Row = tuple[object, ...]
Marks = dict[int, list[tuple[int, bool]]]  # The contents that left each, and whether it could be their banner's.

# Of the contents that left one mark, only the newest are compared.
_MOST_HOLDERS = 4


@dataclass
class Content:
    id: int
    stream: str
    name: str
    head: str
    is_document: bool
    progress: Progress = field(default_factory=Progress)
    objects: int = 0  # How many of its records look like JSON objects.
    last_checksum: int = 0  # Of the last of those.
    sources: list[int] = field(default_factory=list)  # Contents whose records it may still go on to repeat.

    def row(self) -> Row:
        start = (self.id, self.stream, self.name, self.head, self.is_document)
        return (*start, *self.progress, self.objects, self.last_checksum, list(self.sources))


@dataclass
class Changes:
    """What to delete from the ledger's tables, by their keys, and then what to add."""

    deleted: dict[tuple[str, ...], list[Row]] = field(default_factory=lambda: defaultdict(list))
    added: dict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))

    def save(self, con: Connection) -> None:
        for (table, *key), rows in self.deleted.items():
            with con.appender(f"state.{table}", action="delete", key=key) as deleter:
                deleter.append_rows(rows)
        for table, rows in self.added.items():
            with con.appender(f"state.{table}") as inserter:
                inserter.append_rows(rows)


class Ledger:
    """Its changes are saved in the transaction that appends their records."""

    def __init__(self, connection: Callable[[], Connection]) -> None:
        self._connection = connection
        self.files: dict[Key, File] = {}
        self.troubled: set[Key] = set()
        self.heads: Counter[str] = Counter()  # Of the files' contents.
        # A file's content by its inode and time, and by its head and size.
        self.hints: dict[tuple[int | str, int], int] = {}
        self._contents: dict[int, Content] = {}
        self._holders: Counter[int | None] = Counter()
        self._changes = Changes()
        self._changed_files: set[Key] = set()
        self._changed_contents: set[int] = set()
        self._looked_up: Marks = {}
        self._unsaved: Marks = {}
        self._saving: Marks = {}
        con = connection()
        self._last_id = self._last_saved_id = (
            con.execute("select max(content_id) from state.contents").fetchall()[0][0] or 0
        )
        # Contents that have just left a file, as in a rename, by their head. Each has the time when it left.
        self.loose: dict[str, dict[int, float]] = defaultdict(dict)
        self._saved_loose = {id_ for (id_,) in con.execute("from state.loose").fetchall()}
        for content in self.contents(self._saved_loose):
            self.loose[content.head][content.id] = time.monotonic()
        self._remember(read_files(con))

    @property
    def has_changes(self) -> bool:
        return bool(self._changed_files or self._changed_contents or self._loose_ids() != self._saved_loose)

    def recall(self, names: list[str], inodes: list[int]) -> None:
        """Looks up files outside the inbox."""
        where = "name in (select unnest(?)) or inode in (select unnest(?))"
        self._remember(read_files(self._connection(), where, names, inodes))

    def contents(self, ids: Iterable[int | None]) -> list[Content]:
        known = [id_ for id_ in ids if id_]
        if missing := [id_ for id_ in known if id_ not in self._contents]:
            with self._connection().cursor() as cursor:
                cursor.execute("from state.contents where content_id in (select unnest(?))", [missing])
                for row in cursor.fetchall():
                    self._contents[row[0]] = Content(*row[:5], Progress(*row[5:9]), *row[9:])  # type: ignore[call-arg]
        return [self._contents[id_] for id_ in known if id_ in self._contents]

    def look_ahead(self, wanted: Collection[int]) -> None:
        """One query for many files' marks is much quicker than one for each."""
        self._looked_up = {}
        self._looked_up = {mark: [] for mark in wanted} | self.holders(wanted)
        self.contents({id_ for holders in self._looked_up.values() for id_, _ in holders})

    def holders(self, wanted: Collection[int]) -> Marks:
        found = {mark: self._looked_up[mark] for mark in wanted if self._looked_up.get(mark)}
        if missing := {mark for mark in wanted if mark not in self._looked_up}:
            with self._connection().cursor() as cursor:
                cursor.execute(
                    f"select mark, max((content_id, is_banner), {_MOST_HOLDERS}) from state.marks "
                    "where mark in (select unnest(string_split(?, ' '))::bigint) group by mark",
                    [" ".join(map(str, missing))],
                )
                found |= dict(cursor.fetchall())
            for recent in (self._saving, self._unsaved):
                for mark in missing & recent.keys():
                    found[mark] = found.get(mark, []) + recent[mark]
        return found

    def add(self, key: Key, opening: marks.Opening, is_identified: bool) -> Content:
        self._last_id += 1
        content = self._contents[self._last_id] = Content(self._last_id, *key, opening.head, opening.is_document)
        self._changed_contents.add(content.id)
        if is_identified:
            self._mark(content, marks.of_head(content.stream, content.head), False)
        return content

    def advance(self, content: Content, chunk: Chunk, repeated: list[tuple[int, int]], leaves_marks: bool) -> None:
        """`repeated` has the id and digest of each of the chunk's records that another content stored."""
        content.progress = chunk.after
        if leaves_marks and len((objects := chunk.block.objects).starts):
            for mark, is_banner in marks.left_by(content.stream, objects, content.objects, content.last_checksum):
                self._mark(content, mark, is_banner)
            content.objects += len(objects.starts)
            content.last_checksum = marks.checksum(objects.record(-1))
        if repeated:
            self._changes.added["unstored"] += [(content.id, *record, "shared") for record in repeated]
        self._changed_contents.add(content.id)

    def set_sources(self, content: Content, sources: list[int]) -> None:
        if sources != content.sources:
            content.sources = sources
            self._changed_contents.add(content.id)

    def supersede(self, ids: Iterable[int]) -> None:
        """Drops the notes of what earlier versions shared, or a list that is rewritten often would pile them up."""
        for id_ in ids:
            if not self._holders[id_]:
                self._changes.deleted["unstored", "content_id", "fate"].append((id_, "shared"))

    def note(self, key: Key, file: File | None) -> None:
        """Records what a name holds now. None means that it is gone."""
        if file == (old := self.files.get(key)):
            return
        self._changed_files.add(key)
        if old:
            self._unindex(key, old)
        if file:
            self._index(key, file)
        if old and old.content_id and old.content_id != (file and file.content_id):
            self._changes.added["departures"].append((key[1], old.content_id, time.time_ns()))
        if old and old.holds != (file and file.holds) and not key[1].endswith(received.SUFFIX):
            for content in self.contents([old.holds]):
                if not self._holders[content.id]:
                    self.loose[content.head][content.id] = time.monotonic()

    def drop_loose(self, seconds: float) -> None:
        """Gives up the contents that no file has claimed in this time."""
        oldest = time.monotonic() - seconds
        recent = {head: {id_: at for id_, at in left.items() if at > oldest} for head, left in self.loose.items()}
        self.loose = defaultdict(dict, {head: left for head, left in recent.items() if left})

    def take_changes(self) -> Changes:
        """What has changed since the last call, whose changes must be saved by now."""
        changes, loose = self._changes, self._loose_ids()
        for id_ in self._changed_contents:
            changes.added["contents"].append(self._contents[id_].row())
            if id_ <= self._last_saved_id:
                changes.deleted["contents", "content_id"].append((id_,))
        for key in self._changed_files:
            changes.deleted["files", "stream", "name"].append(key)
            if key in self.files:
                changes.added["files"].append((*key, *self.files[key]))
        for id_ in self._saved_loose - loose:
            changes.deleted["loose", "content_id"].append((id_,))
        for id_ in loose - self._saved_loose:
            changes.added["loose"].append((id_,))
        self._changes, self._changed_files, self._changed_contents = Changes(), set(), set()
        self._saving, self._unsaved = self._unsaved, {}
        self._saved_loose, self._last_saved_id = loose, self._last_id
        return changes

    def shrink(self) -> None:
        """Lets go of the contents that no file holds. All changes must be saved, and no file be part read."""
        if len(self._contents) > 2 * len(self.files) + 1000:
            self._contents = {id_: content for id_, content in self._contents.items() if self._holders[id_]}

    def _loose_ids(self) -> set[int]:
        return {id_ for left in self.loose.values() for id_ in left}

    def _mark(self, content: Content, mark: int, is_banner: bool) -> None:
        self._changes.added["marks"].append((mark, content.id, is_banner))
        self._unsaved.setdefault(mark, [])
        for recent in (self._unsaved, self._looked_up):
            if mark in recent:
                recent[mark] = [*recent[mark][1 - _MOST_HOLDERS :], (content.id, is_banner)]

    def _remember(self, files: dict[Key, File]) -> None:
        self.contents(file.content_id for file in files.values())
        for key in files.keys() - self.files.keys() - self._changed_files:
            self._index(key, files[key])

    def _index(self, key: Key, file: File) -> None:
        self.files[key] = file
        if file.problem or file.unread:
            self.troubled.add(key)
        for content in self.contents([file.holds]):
            self._holders[content.id] += 1
            self.heads[content.head] += 1
            self.hints[file.inode, file.mtime_ns] = self.hints[content.head, file.size] = content.id
            self.loose.get(content.head, {}).pop(content.id, None)

    def _unindex(self, key: Key, file: File) -> None:
        del self.files[key]
        self.troubled.discard(key)
        for content in self.contents([file.holds]):
            _count_down(self._holders, content.id)
            _count_down(self.heads, content.head)
            for hint in ((file.inode, file.mtime_ns), (content.head, file.size)):
                if self.hints.get(hint) == content.id:
                    del self.hints[hint]


def _count_down(counter: Counter[Any], key: object) -> None:
    counter[key] -= 1
    if not counter[key]:
        del counter[key]
