"""Archives or deletes inbox files once they are safely loaded. Only on request."""

import logging
import shutil
import time
from dataclasses import dataclass
from itertools import count
from typing import Literal

from agentmart.errors import explain
from agentmart.home import Home
from agentmart.ingest.ledger import Ledger

log = logging.getLogger("agentmart")


@dataclass(frozen=True)
class AfterLoad:
    action: Literal["keep", "archive", "delete"] = "keep"
    # A producer may still hold a file open, and what it wrote to a deleted one would be lost.
    quiet_seconds: float = 600

    def apply(self, home: Home, ledger: Ledger) -> None:
        """Acts on the files that the committed ledger shows as wholly read."""
        if self.action == "keep" or ledger.has_changes:
            return
        for (stream, name), file in ledger.files.items():
            if not name.startswith("inbox/") or file.content_id is None or (stream, name) in ledger.troubled:
                continue
            path = home.root / name
            try:
                if time.time() - file.ctime_ns / 1e9 < self.quiet_seconds or not file.is_unchanged(path.stat()):
                    continue
                if self.action == "delete":
                    path.unlink()
                else:
                    target = home.root / "archive" / name.removeprefix("inbox/")
                    target.parent.mkdir(parents=True, exist_ok=True)
                    names = (target.with_name(f"{target.name}.{n}") if n else target for n in count())
                    shutil.move(path, next(free for free in names if not free.exists()))
            except FileNotFoundError:
                pass
            except OSError as error:
                log.warning("cannot %s %s: %s", self.action, name, explain(error))


KEEP = AfterLoad()
