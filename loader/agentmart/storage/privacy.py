"""The folders outside data/ that can hold prompts, which only a home's owner may enter."""

import os
from contextlib import suppress
from pathlib import Path

from agentmart.home import Home


def make_folders(home: Home) -> None:
    """dbt's two hold the text of errors, which may quote a record."""
    for folder in (home.inbox, home.root / "logs", home.root / "target"):
        folder.mkdir(mode=0o700, exist_ok=True)


def close_folders(home: Home) -> None:
    """For those that an earlier version or the user made. An inbox that others write to stays open."""
    for folder in (home.inbox, home.archive, home.root / "logs", home.root / "target"):
        with suppress(OSError):
            if folder != home.inbox or not any(map(_is_shared, (folder, *folder.rglob("*")))):
                folder.chmod(0o700)


def _is_shared(path: Path) -> bool:
    stat = path.stat()
    # Where each user has a group of their own, files are made writable by it.
    is_own_group = stat.st_gid == os.getegid()
    return stat.st_uid not in (0, os.geteuid()) or bool(stat.st_mode & (0o002 if is_own_group else 0o022))
