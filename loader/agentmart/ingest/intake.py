"""Works through the files that changed. A file's new position commits with its records, or not at all."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

from agentmart.errors import explain
from agentmart.home import STREAMS, Home
from agentmart.ingest import inbox
from agentmart.ingest.batch import BATCH_ROWS, Batch, append
from agentmart.ingest.files import File, Key, unread_size
from agentmart.ingest.inbox import Found
from agentmart.ingest.ledger import Content, Ledger
from agentmart.ingest.source import Progress, Source, UnreadableFileError
from agentmart.storage.sql import Connection
from agentmart.storage.warehouse import transaction

_MISPLACED = "it is in no stream's folder. Move it into " + " or ".join(f"inbox/{s}/" for s in STREAMS)
_RETRY = File(0, -1, 0, 0)  # Matches no real file, so the next scan tries again.


class Intake:
    """After an error its memory may be ahead of the warehouse: drop it and make another."""

    def __init__(self, home: Home, connection: Callable[[], Connection]) -> None:
        self._home = home
        self._connection = connection
        self.ledger = Ledger(connection(), home)
        self._queue: deque[tuple[Key, str]] = deque()
        self._waiting: dict[Key, int] = {}  # The bytes still to read of each queued file.
        self._reading: Iterator[None] | None = None
        self._reading_size = 0
        self._batch = Batch()
        self._appended = 0
        self._committer = ThreadPoolExecutor(1)
        self._commit: Future[None] | None = None

    @property
    def has_work(self) -> bool:
        return bool(self._queue or self._reading or self.ledger.has_changes)

    @property
    def backlog(self) -> tuple[int, int]:
        """The files and bytes still to read."""
        return len(self._waiting) + bool(self._reading), sum(self._waiting.values()) + self._reading_size

    def scan(self) -> None:
        """Queues whatever in the inbox has changed, and drops the names that are gone."""
        present = self.offer(inbox.scan(self._home))
        for key in self.ledger.files.keys() - present:
            if key[1].startswith("inbox/") or key in self.ledger.troubled:
                self.ledger.note(key, None)

    def notice(self, path: str) -> None:
        """Looks at one path in the inbox, a file or a folder, after an event."""
        if not self.offer(inbox.scan(self._home, path)):
            for stream in ("", *STREAMS):
                self.ledger.note((stream, self._home.name_of(path)), None)

    def offer(self, files: Iterable[Found]) -> set[Key]:
        offered = set()
        for stream, path, stat in files:
            key = (stream, self._home.name_of(path))
            offered.add(key)
            known = self.ledger.files.get(key)
            if isinstance(stat, OSError):
                self._note_problem(key, _RETRY, stat)
            elif not stream:
                self.ledger.note(key, _RETRY._replace(problem=_MISPLACED))
            elif not (known and known.is_unchanged(stat)):
                if key not in self._waiting:
                    self._queue.append((key, path))
                self._waiting[key] = unread_size(known, stat)
        return offered

    def load(self, records: int = 1, batch_rows: int = BATCH_ROWS, on_batch: Callable[[], None] = lambda: None) -> int:
        """Commits one batch, and then more until they hold `records` or none is left. Returns how many they hold."""
        self._appended = 0
        try:
            while True:
                self._fill(batch_rows)
                self._start_commit()
                on_batch()
                if self._appended >= records or not self.has_work:
                    break
        finally:
            self._finish_commit()
        return self._appended

    def _fill(self, rows: int) -> None:
        while self._batch.rows < rows and (self._reading or self._queue):
            if not self._reading:
                key, path = self._queue.popleft()
                self._reading, self._reading_size = self._read(key, path), self._waiting.pop(key)
            if next(self._reading, False) is False:
                self._reading, self._reading_size = None, 0

    def _start_commit(self) -> None:
        """DuckDB stores one batch while the next is read. They commit in order, and none after one that failed."""
        if not self.ledger.has_changes:
            return
        tables, records, changes = self._batch.to_arrow(), self._batch.records, self.ledger.take_changes()
        self._batch = Batch()
        self._appended += records

        def commit(con: Connection) -> None:
            with transaction(con):
                append(con, tables, records)
                for change in changes:
                    change.save(con)

        self._finish_commit()
        self._commit = self._committer.submit(commit, self._connection())

    def _finish_commit(self) -> None:
        if self._commit:
            self._commit.result()

    def _read(self, key: Key, path: str) -> Iterator[None]:
        """Adds the file's new records to the batch, pausing after each block."""
        seen = _RETRY
        try:
            seen = File.of(os.stat(path))
            with closing(Source(path, self._home.data)) as source:
                seen = File.of(source.stat)
                content = self.ledger.identify(key, source, lambda other: self._is_loaded_part(source, other))
                if content and source.size >= content.progress.position:
                    for chunk in source.chunks(content.progress, content.is_document):
                        self._batch.add(*key, content.id, chunk)
                        self.ledger.advance(content, chunk.after)
                        # Tied to its content from the first record, but not yet marked as read.
                        self.ledger.note(key, seen._replace(content_id=content.id, mtime_ns=0, size=0))
                        self._reading_size = max(0, self._reading_size - len(chunk.block.data))
                        yield
                self.ledger.note(key, seen._replace(content_id=content.id if content else None, unread=source.unread))
        except FileNotFoundError:
            self.ledger.note(key, None)
        except UnreadableFileError as error:
            self._note_problem(key, seen, error)
        except OSError as error:
            self._note_problem(key, _RETRY, error)

    def _note_problem(self, key: Key, seen: File, error: Exception) -> None:
        known = self.ledger.files.get(key)
        self.ledger.note(key, seen._replace(content_id=known and known.content_id, problem=explain(error)))

    def _is_loaded_part(self, source: Source, content: Content) -> bool:
        """Whether the file is an earlier or unfinished copy of `content`: all its records are loaded already."""
        self._start_commit()
        self._finish_commit()
        found_any = False
        for chunk in source.chunks(Progress(), content.is_document):
            block = chunk.block
            stored = self._connection().execute(
                f"select line, coalesce(encode(payload), bytes) from raw.{content.stream} "
                "where content_id = ? and line between ? and ?",
                [content.id, chunk.first_line, chunk.first_line + block.newlines],
            )
            loaded = set(stored.fetchall())
            lines = {line for line, _ in loaded}  # A prune may have removed some.
            for index, line in enumerate((block.lines + chunk.first_line).tolist()):
                if line in lines and (line, block.record(index)) not in loaded:
                    return False
                found_any |= line in lines
        return found_any
