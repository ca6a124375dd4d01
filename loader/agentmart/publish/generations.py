"""The published files, and the rules that make swapping them safe under readers.

Readers follow a slot, or the link `current.duckdb`, to `gen/<n>.duckdb`. A name is never used twice, and a
file is never written while it has one: DuckDB's own file lock cannot be trusted, because overlapping queries in one
client drop it, and because a client reopens a file by name after reading its header. A retired file therefore keeps
its name for a grace period. After that it moves to `spare/`, and is reused only once the kernel confirms that nobody
has it open.
"""

import os
import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from agentmart.publish.slots import Slots
from agentmart.storage.disk import sync
from agentmart.storage.locks import is_open

# Counted from when no slot leads to the file any more.
GRACE_SECONDS = 0.3
MAX_RETIRED = 3
# Spares beyond the newest are deleted once they have been unused for this long.
IDLE_SECONDS = 3600
# A spare that a reader still holds after this long is given up.
BUSY_SECONDS = 60
# Inserting rows is ten to twenty times slower than copying their bytes, so a spare that lacks more is given up.
MOST_MISSING = 0.1


class Generations:
    def __init__(self, folder: Path) -> None:
        self.link = folder / "current.duckdb"
        self.draft = folder / "draft.duckdb"
        self.merging = folder / "merging.duckdb"
        self._gen = folder / "gen"
        self._spare = folder / "spare"
        for part in (self._gen, self._spare):
            part.mkdir(parents=True, exist_ok=True)
        self._slots = Slots(folder / "slots", self.current())
        self._next_copy = 0.0
        self.wants_all_spares = False  # As a daemon does. They are quicker to copy together than one by one.
        self.discard_draft()
        self.discard_merging()

    def current(self) -> Path | None:
        try:
            path = self.link.parent / self.link.readlink()
        except OSError:
            return None
        return path if path.exists() else None

    def names(self) -> set[str]:
        return {path.name for folder in (self._gen, self._spare) for path in _by_name(folder)}

    def prepare_draft(self, is_usable: Callable[[Path], bool]) -> None:
        """Makes the draft the newest free spare, else a copy of the current file, else leaves it absent."""
        is_hindered = False
        while True:
            is_merging = self.merging.exists()
            waits = self._retire() + [0.02] * is_merging
            for path in _by_name(self._spare):
                is_held = is_open(path)
                is_hindered |= is_held is not False
                is_given_up = is_held is None or (is_held and _age(path) > BUSY_SECONDS)
                if is_given_up or not is_usable(path) or self._is_far_behind(path):
                    path.unlink()  # Whoever has it open keeps reading it.
                elif not is_held:
                    path.rename(self.draft).chmod(0o644)
                    return
            # Copying takes at most half of the time, however long readers hold on to the spares.
            pause = max(0, self._next_copy - time.monotonic()) * is_hindered
            has_room = not is_merging and len(waits) + len(_by_name(self._spare)) < MAX_RETIRED
            if not waits or (has_room and not pause):
                break
            time.sleep(min(waits))
        if (current := self.current()) and is_usable(current):
            time.sleep(pause)
            started = time.monotonic()
            self._copy(current, spares=MAX_RETIRED - 1 - len(waits) if self.wants_all_spares and not is_hindered else 0)
            self._next_copy = 2 * time.monotonic() - started

    def promote_draft(self, lead: float) -> Path:
        """Names the draft, which must be checkpointed and closed, and points readers at it from `lead` seconds on."""
        previous = self.current()
        number = max([time.time_ns() // 10**6, *(int(path.stem) + 1 for path in _by_name(self._gen))])
        path = _seal(self.draft, self._gen / f"{number}.duckdb")
        new_link = self.link.with_suffix(".new")
        new_link.unlink(missing_ok=True)
        new_link.symlink_to(path.relative_to(self.link.parent))
        new_link.replace(self.link)
        self._slots.show(path, previous, lead)
        self.trim()
        return path

    def settle(self) -> None:
        self._slots.settle()

    def discard_draft(self) -> None:
        _discard(self.draft)

    def set_aside(self, is_wanted: Callable[[Path], bool]) -> Path | None:
        """Moves a free spare to `merging`, for another thread to work on. Returns the name to put it back under."""
        self._retire()
        for path in _by_name(self._spare):
            if is_wanted(path) and is_unmodified(path) and is_open(path) is False:
                path.rename(self.merging).chmod(0o644)
                return path
        return None

    def put_back(self, spare: Path) -> None:
        _seal(self.merging, spare)

    def discard_merging(self) -> None:
        _discard(self.merging)

    def trim(self) -> None:
        self._retire()
        for place, path in enumerate(_by_name(self._spare)):
            if place >= MAX_RETIRED or (place and _age(path) > IDLE_SECONDS):
                path.unlink()

    def await_grace(self) -> None:
        while waits := self._retire():
            time.sleep(max(waits))

    def drop_spares(self) -> None:
        """Deletes every retired file, each after its grace period."""
        self.await_grace()
        for path in _by_name(self._spare):
            path.unlink()

    def _copy(self, current: Path, spares: int) -> None:
        """To the draft, and to that many spares if they can be reused and leave room on the disk."""
        room = shutil.disk_usage(current).free // current.stat().st_size - 2
        with ThreadPoolExecutor() as pool:
            for number in range(0 if is_open(current) is None else min(spares, room)):
                pool.submit(_make_spare, current, self._spare / f"{int(current.stem) - 1 - number}.duckdb")
            shutil.copyfile(current, self.draft)

    def _is_far_behind(self, spare: Path) -> bool:
        current = self.current()
        size = current.stat().st_size if current else 0
        return size - spare.stat().st_size > max(size * MOST_MISSING, 32 << 20)

    def _retire(self) -> list[float]:
        """Takes the names of the files whose grace is over. Returns the seconds left for each of the others."""
        waits, current = [], self.current()
        for path in _by_name(self._gen):
            if path == current:
                continue
            if self._slots.is_pinned(path):
                waits.append(0.02)
            elif (age := _age(path)) < GRACE_SECONDS:
                waits.append(GRACE_SECONDS - age)
            elif is_unmodified(path):
                path.rename(self._spare / path.name)
            else:
                _discard(path)
        return waits


def _by_name(folder: Path) -> list[Path]:
    """Newest first."""
    return sorted((path for path in folder.glob("*.duckdb") if path.stem.isdigit()), reverse=True)


def _age(path: Path) -> float:
    return abs(time.time() - path.stat().st_ctime)


def _make_spare(source: Path, spare: Path) -> None:
    """One that is cut short is not sealed, and so is discarded when it is next looked at."""
    shutil.copyfile(source, spare)
    sync(spare)
    _seal(spare, spare)


def _seal(file: Path, name: Path) -> Path:
    """The name is also the file's modification time, which shows later whether anyone has written to it."""
    if _wal(file).exists():
        raise OSError(f"{file} was not checkpointed. Is the disk full?")
    os.utime(file, ns=(int(name.stem) * 10**6,) * 2)
    file.chmod(0o444)
    return file.rename(name)


def _discard(path: Path) -> None:
    path.unlink(missing_ok=True)
    _wal(path).unlink(missing_ok=True)


def is_unmodified(path: Path) -> bool:
    return path.stat().st_mtime_ns // 10**6 == int(path.stem) and not _wal(path).exists()


def _wal(path: Path) -> Path:
    return path.with_name(path.name + ".wal")
