"""Works through the files that changed. A file's new position commits with its records, or not at all."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from itertools import islice

from agentmart.errors import explain
from agentmart.home import STREAMS, Home
from agentmart.ingest import inbox
from agentmart.ingest.batch import BATCH_ROWS, Batch, append
from agentmart.ingest.files import File, Key, unread_size
from agentmart.ingest.identity import Identifier, Identity
from agentmart.ingest.inbox import Found
from agentmart.ingest.ledger import Ledger
from agentmart.ingest.marks import Opening
from agentmart.ingest.source import MIB, Source, UnreadableFileError
from agentmart.storage import raw
from agentmart.storage.sql import Connection, transaction
from agentmart.storage.warehouse import private_folder

_MISPLACED = "it is in no stream's folder. Move it into " + " or ".join(f"inbox/{s}/" for s in STREAMS)
_RETRY = File(0, -1, 0, 0)  # Matches no real file, so the next scan tries again.
# The two halves of a move can be noticed this far apart.
_MOVE_SECONDS = 30
# A growing file is checked whole for edits at this pace, which takes about 1% of a core.
_CHECKED_BYTES_A_SECOND = 32 * MIB
_FILES_AHEAD = 1000


class Intake:
    """After an error its memory may be ahead of the warehouse: drop it and make another."""

    def __init__(self, home: Home, connection: Callable[[], Connection]) -> None:
        self._home, self._scratch = home, private_folder(home)
        self._connection = connection
        self.ledger = Ledger(connection)
        self._queue: deque[tuple[Key, str]] = deque()
        self._waiting: dict[Key, int] = {}  # The bytes still to read of each queued file.
        self._ahead: dict[Key, tuple[Source, Opening] | None] = {}  # The next files. Only small ones are open.
        self._inodes: set[int] = set()  # Of the files queued since the queue was last empty.
        self._next_check: dict[Key, float] = {}
        self._reading: Iterator[None] | None = None
        self._reading_size = 0
        self._batch = Batch()
        self._appended = self._appended_rows = 0  # Since `load` last returned.
        self.last_rows = 0  # The size of the last batch of records, as `Batch` counts it.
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
        if not (self._queue or self._reading):
            self.ledger.drop_loose(_MOVE_SECONDS)
        self._next_check = {key: at for key, at in self._next_check.items() if at > time.monotonic()}
        present = self.offer(inbox.scan(self._home))
        for key in self.ledger.files.keys() - present:
            if key[1].startswith("inbox/") or key in self.ledger.troubled:
                self.ledger.note(key, None)

    def notice(self, path: str) -> None:
        """Looks at one path in the inbox, a file or a folder, after an event."""
        if not self.offer(inbox.scan(self._home, path)):
            for stream in ("", *STREAMS):
                self.ledger.note((stream, self._home.name_of(path)), None)

    def offer_named(self, files: list[Found], even_unchanged: bool = False) -> None:
        """For files that may lie outside the inbox."""
        inodes = [file.stat.st_ino for file in files if not isinstance(file.stat, OSError)]
        self.ledger.recall([self._home.name_of(file.path) for file in files], inodes)
        self.offer(files, even_unchanged)

    def offer(self, files: Iterable[Found], even_unchanged: bool = False) -> set[Key]:
        offered, known_files = set[Key](), list[tuple[Key, str]]()
        for stream, path, stat in files:
            key = (stream, self._home.name_of(path))
            offered.add(key)
            known = self.ledger.files.get(key)
            if isinstance(stat, OSError):
                self._note_problem(key, _RETRY, stat)
            elif not stream:
                self.ledger.note(key, _RETRY._replace(problem=_MISPLACED))
            elif even_unchanged or not (known and known.is_unchanged(stat)) or self._is_check_due(key, known):
                if key not in self._waiting:
                    (known_files if known else self._queue).append((key, path))
                self._waiting[key] = unread_size(known, stat)
                self._inodes.add(stat.st_ino)
        # These go first: a new file may be the copy of what one of them holds, or held.
        self._queue.extendleft(reversed(known_files))
        return offered

    def gather(self) -> tuple[int, int]:
        """Reads up to a batch of what is queued, for `load` to commit. Returns the waiting records and bytes."""
        self._fill(BATCH_ROWS)
        return self._appended + self._batch.records, self._batch.nbytes

    def load(
        self,
        rows: int = 1,
        batch_rows: int = BATCH_ROWS,
        on_batch: Callable[[], None] = lambda: None,
        is_final: bool = False,
    ) -> int:
        """Commits one batch, and then more until they hold `rows` or none is left. Returns their number of records.

        `is_final` says that no more files will be offered.
        """
        try:
            while True:
                self._fill(batch_rows)
                if is_final and not (self._queue or self._reading):
                    self.ledger.drop_loose(0)
                self._start_commit()
                on_batch()
                if self._appended_rows >= rows or not self.has_work:
                    break
        finally:
            self._finish_commit()
        self.ledger.shrink()
        if self._appended:
            raw.merge_small(self._connection())
        if not self._queue:
            self._inodes.clear()
            self.ledger.look_ahead(())
        appended, self._appended, self._appended_rows = self._appended, 0, 0
        return appended

    def _is_check_due(self, key: Key, file: File) -> bool:
        return file.is_unsure and key not in self._next_check

    def _fill(self, rows: int) -> None:
        while self._batch.rows < rows and (self._reading or self._queue):
            if not self._reading:
                known = self.ledger.files.get(self._queue[0][0])
                if self._queue[0][0] not in self._ahead and not (known and known.content_id):
                    self._look_ahead()
                key, path = self._queue.popleft()
                self._reading, self._reading_size = self._read(key, path), self._waiting.pop(key)
            if next(self._reading, False) is False:
                self._reading, self._reading_size = None, 0

    def _look_ahead(self) -> None:
        self._ahead, wanted = {}, set[int]()
        for key, path in islice(self._queue, _FILES_AHEAD):
            self._ahead[key] = None
            # A large archive would be expanded twice. A failure shows when the file's turn comes.
            with suppress(OSError, UnreadableFileError), ExitStack() as stack:
                source = stack.enter_context(closing(Source(path, self._scratch, MIB)))
                if opening := Opening.of(source):
                    self._ahead[key] = (source, opening)
                    wanted.update(opening.marks(key[0]))
                    if source.is_small:
                        stack.pop_all()
        self.ledger.look_ahead(wanted)
        # What may be half a copy goes after its original.
        ahead = [self._queue.popleft() for _ in self._ahead]
        ahead.sort(key=lambda item: bool((seen := self._ahead[item[0]]) and seen[1].is_too_short))
        self._queue.extendleft(reversed(ahead))

    def _start_commit(self) -> None:
        """One batch is stored while the next is read. They commit in order, and none after one that failed."""
        if not self.ledger.has_changes:
            return
        batch, self._batch = self._batch, Batch()
        self._appended, self.last_rows = self._appended + batch.records, batch.rows or self.last_rows
        self._appended_rows += batch.rows
        self._finish_commit()
        changes = self.ledger.take_changes()

        def commit(con: Connection) -> None:
            with transaction(con):
                append(con, batch)
                changes.save(con)

        self._commit = self._committer.submit(commit, self._connection())

    def _finish_commit(self) -> None:
        if self._commit:
            self._commit.result()

    def _saved(self) -> Connection:
        self._start_commit()
        self._finish_commit()
        return self._connection()

    def _read(self, key: Key, path: str) -> Iterator[None]:
        """Adds the file's new records to the batch, pausing after each block."""
        seen, known = _RETRY, self.ledger.files.get(key)
        try:
            seen = File.of(os.stat(path))
            source, opening = self._open(key, path, seen)
            with closing(source):
                seen = File.of(source.stat)
                identity, is_unsure = self._identify(key, source, opening)
                seen = seen._replace(is_unsure=is_unsure, is_empty=not identity)
                if identity:
                    seen = seen._replace(content_id=identity.content.id)
                    yield from self._read_on(key, seen, source, identity)
                else:
                    seen = seen._replace(content_id=known and known.content_id)
                self.ledger.note(key, seen._replace(unread=source.unread))
        except FileNotFoundError:
            self.ledger.note(key, None)
        except UnreadableFileError as error:
            self._note_problem(key, seen, error)
        except OSError as error:
            self._finish_commit()  # It may be the commit that failed.
            self._note_problem(key, _RETRY, error)

    def _open(self, key: Key, path: str, seen: File) -> tuple[Source, Opening | None]:
        """A file that was read ahead, and has not changed since, comes with its opening."""
        ahead = self._ahead.pop(key, None)
        source = (
            ahead[0] if ahead and ahead[0].is_small and File.of(ahead[0].stat) == seen else Source(path, self._scratch)
        )
        return source, ahead[1] if ahead and File.of(ahead[0].stat) == File.of(source.stat) else None

    def _identify(self, key: Key, source: Source, opening: Opening | None) -> tuple[Identity | None, bool]:
        """Also tells whether the file must be looked at again."""
        identifier = Identifier(self.ledger, self._saved, key, source)
        is_thorough = source.size <= MIB or self._next_check.get(key, 0) < time.monotonic()
        if is_thorough and source.size > MIB:
            self._next_check[key] = time.monotonic() + source.size / _CHECKED_BYTES_A_SECOND
        if content := identifier.appended_to(is_thorough):
            return Identity(content), not is_thorough
        opening = opening or Opening.of(source)
        identity = identifier.identify(opening, self._inodes) if opening else None
        if opening and not identity:
            source.unread = source.size
        return identity, bool(opening and not identity)

    def _read_on(self, key: Key, seen: File, source: Source, identity: Identity) -> Iterator[None]:
        content = identity.content
        is_appended, has_new, has_repeated = content.progress.position > 0, False, False
        for chunk in source.chunks(content.progress, content.is_document):
            block, repeated = identity.repeats.take(chunk.block) if identity.repeats else (chunk.block, [])
            has_new, has_repeated = has_new or len(block.starts) > 0, has_repeated or bool(repeated)
            self._batch.add(*key, content.id, replace(chunk, block=block) if repeated else chunk)
            self.ledger.advance(content, chunk, repeated, leaves_marks=not source.identity)
            # Tied to its content from the first record, but not yet marked as read.
            self.ledger.note(key, seen._replace(mtime_ns=0, size=0))
            self._reading_size = max(0, self._reading_size - len(block.data))
            yield
        if is_appended and has_new and not has_repeated:  # It has gone its own way.
            self.ledger.set_sources(content, [])

    def _note_problem(self, key: Key, seen: File, error: Exception) -> None:
        known = self.ledger.files.get(key) or _RETRY
        self.ledger.note(
            key, seen._replace(content_id=known.content_id, is_empty=known.is_empty, problem=explain(error))
        )
