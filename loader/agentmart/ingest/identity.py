"""Decides, from its records alone, which content a file holds and which loaded records it repeats."""

import time
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from agentmart.ingest import marks, repeats
from agentmart.ingest.files import Key
from agentmart.ingest.framing import Block, Numbers
from agentmart.ingest.ledger import Content, Ledger
from agentmart.ingest.marks import Opening
from agentmart.ingest.repeats import Repeats
from agentmart.ingest.source import Progress, Source
from agentmart.storage.sql import Connection

# How long a file that may be the first bytes of a copy waits for more.
_COPY_SECONDS = 60


@dataclass
class Identity:
    content: Content
    repeats: Repeats | None = None


class Identifier:
    """For one file. `saved` gives a connection on which all that has been read so far is committed."""

    def __init__(self, ledger: Ledger, saved: Callable[[], Connection], key: Key, source: Source) -> None:
        self._ledger, self._saved, self._key, self._source = ledger, saved, key, source
        self._stream = key[0]
        self._known = ledger.files.get(key)
        self._own = next(iter(ledger.contents([self._known and self._known.content_id])), None)

    def appended_to(self, is_thorough: bool) -> Content | None:
        """The usual case: a file that has only grown. Unless `is_thorough`, the last bytes read vouch for the rest."""
        own, known, stat = self._own, self._known, self._source.stat
        if not (own and known and known.holds and own.objects > marks.BANNER and not own.sources):
            return None
        if known.inode != stat.st_ino or known.size >= stat.st_size:
            return None
        return own if (self._source.starts_with if is_thorough else self._source.has_tail)(own.progress) else None

    def identify(self, opening: Opening, inodes: Container[int]) -> Identity | None:
        """`inodes` are those of the files that have just changed or been renamed.

        None while the file has one record and part of the next, and so may still prove to be a copy.
        """
        own, source = self._own, self._source
        marked = self._marked(opening.marks(self._stream), opening.banner_marks(self._stream))
        base = self._longest_start(opening, marked)
        revived = self._revived(base)
        if len(revived):
            base = None
        if base and source.size == base.progress.position:
            return Identity(base)
        if not base and not marked and self._may_be_copying(opening):
            return None
        if marked and not source.identity:
            marked |= self._marked_after(base.progress if base else Progress(), opening)

        # What this file held before is always compared, unless it was rotated away.
        earlier = [] if own is base or self._was_rotated(opening, inodes) else self._earlier_versions()
        sources = {*earlier, *(base.sources if base else [])}
        others = marked - sources - {base.id if base else 0}
        content = base or self._ledger.add(self._key, opening, is_identified=bool(source.identity))
        if not (sources := sources - {content.id}) and not others:
            return Identity(content)

        held = repeats.held_by(self._saved(), self._stream, {content.id, *sources, *others})
        if others:
            ours = np.concatenate([repeats.digests(block.records()) for block in self._blocks(Progress(), opening)])
            sources |= {id_ for id_ in others if repeats.is_repeat(ours, held["digest"][held["content_id"] == id_])}
        if own and not base:
            self._ledger.supersede(set(own.sources) - set(earlier))
        self._ledger.set_sources(content, sorted(sources))
        spent = np.concatenate([held["record_id"][held["content_id"] == content.id], revived])
        held = held[np.isin(held["content_id"], list(sources)) & ~np.isin(held["record_id"], spent)]
        return Identity(content, Repeats(held) if len(held) else None)

    def _earlier_versions(self) -> list[int]:
        """A shorter one may have been seen half written, so the longer ones that it repeated count too."""
        if not (own := self._own):
            return []
        return [own.id, *(other.id for other in self._ledger.contents(own.sources) if other.objects > own.objects)]

    def _was_rotated(self, opening: Opening, inodes: Container[int]) -> bool:
        """An editor also renames the old file, as its backup, but then the new one starts or ends as that did."""
        own, known = self._own, self._known
        if not (own and known and known.inode != self._source.stat.st_ino and known.inode in inodes):
            return False
        return own.head != opening.head and [own.last_checksum] != opening.checksums[-1:]

    def _marked(self, wanted: list[int], banner: set[int]) -> set[int]:
        """The contents that have left any of these marks."""
        found = self._ledger.holders(wanted)
        return {id_ for mark in found for id_, is_banner in found[mark] if not (is_banner and mark in banner)}

    def _marked_after(self, progress: Progress, opening: Opening) -> set[int]:
        """A file that starts by repeating one content may go on to repeat others."""
        found, checksums, banner = set[int](), list[int](), opening.banner_marks(self._stream)
        for block in self._blocks(progress, opening):
            checksums = [*checksums[-1:], *map(marks.checksum, block.objects.records())]
            found |= self._marked(list(marks.of_pairs(self._stream, checksums)), banner)
        return found

    def _longest_start(self, opening: Opening, marked: set[int]) -> Content | None:
        """The longest content that the file starts with. One record is enough only where a file has been moved."""
        ledger, source, stat = self._ledger, self._source, self._source.stat
        moved = [self._own.id if self._own else None, ledger.hints.get((stat.st_ino, stat.st_mtime_ns))]
        moved += islice(ledger.loose.get(opening.head, ()), 64)
        if not source.may_grow:
            moved.append(ledger.hints.get((opening.head, source.size)))
        candidates = ledger.contents({*marked, *moved})
        for content in sorted(candidates, key=lambda c: (c.progress.position, c.id), reverse=True):
            is_alike = (content.stream, content.head) == (self._stream, opening.head)
            if is_alike and content.is_document == opening.is_document and source.starts_with(content.progress):
                return content
        return None

    def _revived(self, base: Content | None) -> Numbers:
        """A forgotten file's records are loaded again once it is touched or edited, but not when it only grows."""
        own, known, stat = self._own, self._known, self._source.stat
        if own and known and known.mtime_ns != stat.st_mtime_ns:
            is_touched = base is own and known.size == stat.st_size == self._source.size_now()
            if is_touched or not base:
                return repeats.forgotten(self._saved(), own.id)
        return np.empty(0, np.int64)

    def _may_be_copying(self, opening: Opening) -> bool:
        is_recent = abs(time.time() - self._source.stat.st_ctime) < _COPY_SECONDS
        return opening.is_too_short and is_recent and opening.head in self._ledger.heads

    def _blocks(self, progress: Progress, opening: Opening) -> Iterator[Block]:
        return (chunk.block for chunk in self._source.chunks(progress, opening.is_document))
