"""Writing files so that they survive a crash."""

import os
from pathlib import Path

_LEAST_FREE_BYTES = 16 << 20


def sync(path: Path) -> None:
    """Makes a file, or the names in a folder, survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_whole(path: Path, data: bytes, mode: int | None = None) -> None:
    """The file has all of `data`, on disk, or else is as it was. Meanwhile there is a hidden draft beside it."""
    draft = path.with_name(f".{path.name}.draft")
    if not path.parent.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        sync(path.parent.parent)
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode or 0o666)) as file:
            if mode:
                os.fchmod(file.fileno(), mode)  # Whatever the umask.
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync(path.parent)


def is_full(folder: Path) -> bool:
    disk = os.statvfs(folder)
    return disk.f_bavail * disk.f_frsize < _LEAST_FREE_BYTES or (disk.f_files > 0 and disk.f_favail < 16)
