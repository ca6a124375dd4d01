"""Archives or deletes inbox files once they are safely loaded: the receiver's always, and others on request."""

import logging
import os
import shutil
import time
from dataclasses import dataclass
from itertools import count
from typing import Literal

from agentmart.errors import explain
from agentmart.home import Home
from agentmart.ingest import received
from agentmart.ingest.ledger import Ledger
from agentmart.storage.locks import is_open

log = logging.getLogger("agentmart")

_DRAFT_SECONDS = 60


@dataclass(frozen=True)
class AfterLoad:
    action: Literal["keep", "archive", "delete"] = "keep"
    # What a producer wrote to a deleted file would be lost, and one may open its file again for each record.
    quiet_seconds: float = 600

    def apply(self, home: Home, ledger: Ledger) -> None:
        """Acts on the files that the committed ledger shows as wholly read."""
        remove_received(home, ledger)
        if self.action == "keep" or ledger.has_changes:
            return
        for (stream, name), file in ledger.files.items():
            if not name.startswith("inbox/") or not file.holds or file.is_unsure or (stream, name) in ledger.troubled:
                continue
            path = home.root / name
            try:
                if time.time() - file.ctime_ns / 1e9 < self.quiet_seconds or is_open(path, for_writing=True):
                    continue
                if not file.is_unchanged(path.stat()):
                    continue
                if self.action == "delete":
                    path.unlink()
                else:
                    target = home.archive / name.removeprefix("inbox/")
                    home.archive.mkdir(mode=0o700, exist_ok=True)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    names = (target.with_name(f"{target.name}.{n}") if n else target for n in count())
                    shutil.move(path, next(free for free in names if not free.exists()))
            except FileNotFoundError:
                pass
            except OSError as error:
                log.warning("cannot %s %s: %s", self.action, name, explain(error))


KEEP = AfterLoad()


def remove_received(home: Home, ledger: Ledger) -> None:
    """Also removes the drafts of a receiver that was killed."""
    if ledger.has_changes:
        return
    for stream, path, stat in received.files(home):
        file = ledger.files.get((stream, home.name_of(path)))
        is_loaded = file and not (file.problem or file.unread) and file.is_unchanged(stat)
        if is_loaded or (not path.endswith(received.SUFFIX) and time.time() - stat.st_mtime > _DRAFT_SECONDS):
            os.unlink(path)
