"""Finds the files to read."""

import os
import stat
from collections.abc import Iterator
from typing import NamedTuple

from agentmart.home import STREAMS, Home

UNFINISHED = (".tmp", ".part", ".partial")


class Found(NamedTuple):
    stream: str  # Empty for a file that is in no stream's folder.
    path: str
    stat: os.stat_result | OSError


def is_ignored(name: str) -> bool:
    return name.startswith(".") or name.lower().endswith(UNFINISHED)


def walk(stream: str, path: str, above: frozenset[tuple[int, int]] = frozenset()) -> Iterator[Found]:
    """The regular files at or under `path`, by name. Links are followed, but not in a circle."""
    try:
        info = os.stat(path)
        is_new_folder = stat.S_ISDIR(info.st_mode) and (info.st_dev, info.st_ino) not in above
        names = sorted(os.listdir(path)) if is_new_folder else []
    except FileNotFoundError, NotADirectoryError:
        return
    except OSError as error:
        yield Found(stream, path, error)
        return
    if stat.S_ISREG(info.st_mode):
        yield Found(stream, path, info)
    elif names:
        above |= {(info.st_dev, info.st_ino)}
        for name in names:
            if not is_ignored(name):
                yield from walk(stream, f"{path}/{name}", above)


def scan(home: Home, path: str | None = None) -> Iterator[Found]:
    """The files at or under `path`, which is in the inbox. By default, the whole inbox."""
    inbox = str(home.inbox)
    if path is None or path == inbox:
        for name in sorted(os.listdir(inbox)) if os.path.isdir(inbox) else []:
            yield from scan(home, f"{inbox}/{name}")
    elif path.startswith(f"{inbox}/"):
        parts = path.removeprefix(f"{inbox}/").split("/")
        if not any(map(is_ignored, parts)):
            yield from walk(parts[0] if parts[0] in STREAMS else "", path)
