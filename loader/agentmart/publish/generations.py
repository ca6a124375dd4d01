"""The published files, and the rules that make swapping them safe under readers.

Readers follow the link `current.duckdb` to `gen/<n>.duckdb`. A name is never used twice, and a file is never
written while it has one: DuckDB's own file lock cannot be trusted, because overlapping queries in one client drop
it, and because a client reopens a file by name after reading its header. A retired file therefore keeps its name
for a grace period. After that it is renamed away, and reused only if the kernel confirms that nobody has it open.
"""

import fcntl
import os
import shutil
import signal
import time
from collections.abc import Callable
from pathlib import Path

GRACE_SECONDS = 0.5
MAX_RETIRED = 4
# Spares beyond the newest are deleted once they have been unused for this long.
IDLE_SECONDS = 60


class Generations:
    def __init__(self, folder: Path) -> None:
        self.link = folder / "current.duckdb"
        self.draft = folder / "draft.duckdb"
        self._gen = folder / "gen"
        self._gen.mkdir(parents=True, exist_ok=True)
        self._next_copy = 0.0
        self.discard_draft()

    def current(self) -> Path | None:
        try:
            path = self.link.parent / self.link.readlink()
        except OSError:
            return None
        return path if path.exists() else None

    def prepare_draft(self, is_usable: Callable[[Path], bool]) -> None:
        """Makes the draft the newest usable spare, else a copy of the current file, else leaves it absent."""
        while True:
            retired = self._retired()
            for path in (path for path, age in retired if age >= GRACE_SECONDS):
                if not is_usable(path):
                    path.unlink()
                    continue
                path.rename(self.draft)
                if _nobody_has_open(self.draft):
                    self.draft.chmod(0o644)
                    return
                self.draft.unlink()  # Whoever has it open keeps reading it.
            waiting = [age for _, age in retired if age < GRACE_SECONDS]
            if len(waiting) < MAX_RETIRED and (not waiting or time.monotonic() >= self._next_copy):
                break
            time.sleep(GRACE_SECONDS - max(waiting))
        if (current := self.current()) and is_usable(current):
            # Copying takes at most half of the time, however long readers hold on to the spares.
            time.sleep(max(0, self._next_copy - time.monotonic()))
            started = time.monotonic()
            shutil.copyfile(current, self.draft)
            self._next_copy = 2 * time.monotonic() - started

    def promote_draft(self) -> Path:
        """Names the draft, which must be checkpointed and closed, and points readers at it."""
        if _wal(self.draft).exists():
            raise OSError(f"{self.draft} was not checkpointed. Is the disk full?")
        previous = self.current()
        # The name is also the file's modification time, which shows later whether anyone has written to it.
        number = max([time.time_ns() // 10**6, *(int(path.stem) + 1 for path in self._files())])
        os.utime(self.draft, ns=(number * 10**6, number * 10**6))
        self.draft.chmod(0o444)
        path = self.draft.rename(self._gen / f"{number}.duckdb")
        new_link = self.link.with_suffix(".new")
        new_link.unlink(missing_ok=True)
        new_link.symlink_to(path.relative_to(self.link.parent))
        new_link.replace(self.link)
        if previous:
            previous.chmod(0o444)  # Sets its change time, from which the grace period runs.
        self.trim()
        return path

    def discard_draft(self) -> None:
        self.draft.unlink(missing_ok=True)
        _wal(self.draft).unlink(missing_ok=True)

    def trim(self) -> None:
        for path, age in self._retired()[1:]:
            if age > IDLE_SECONDS:
                path.unlink()

    def drop_spares(self) -> None:
        """Deletes every retired file, each after its grace period."""
        for path, age in self._retired():
            time.sleep(max(0, GRACE_SECONDS - age))
            path.unlink()

    def _files(self) -> list[Path]:
        return sorted((path for path in self._gen.glob("*.duckdb") if path.stem.isdigit()), reverse=True)

    def _retired(self) -> list[tuple[Path, float]]:
        """Each retired file with the seconds since it was retired, newest first."""
        current, now = self.current(), time.time()
        return [(path, abs(now - path.stat().st_ctime)) for path in self._files() if path != current]


def is_unmodified(path: Path) -> bool:
    return path.stat().st_mtime_ns // 10**6 == int(path.stem) and not _wal(path).exists()


def _wal(path: Path) -> Path:
    return path.with_name(path.name + ".wal")


def _nobody_has_open(path: Path) -> bool:
    """Linux grants a write lease only to a file's sole opener. Elsewhere the answer is unknown, so it is no."""
    if not hasattr(fcntl, "F_SETLEASE"):
        return False
    with path.open("rb") as file:
        try:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # A broken lease would send SIGIO, which kills.
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        except OSError:
            return False
    return True
