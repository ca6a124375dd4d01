"""data/health.json: what the last writer knew, for commands that must not wait for the warehouse."""

import json
import os
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace

from agentmart.errors import unquoted
from agentmart.home import Home

STALE_SECONDS = 300.0


@dataclass
class Health:
    updated_at: float = 0.0
    error: str | None = None  # Why the last cycle failed.
    backlog_files: int = 0
    backlog_bytes: int = 0
    behind_since: float | None = None  # Since when the inbox has held something unread.
    file_problems: list[str] = field(default_factory=list)
    model_problems: list[str] = field(default_factory=list)
    failed_tests: list[str] = field(default_factory=list)
    pending: list[str] = field(default_factory=list)

    @property
    def problems(self) -> list[str]:
        return self.file_problems + self.model_problems + self.failed_tests

    @classmethod
    def read(cls, home: Home) -> Health:
        try:
            return cls(**json.loads((home.data / "health.json").read_text()))
        except OSError, ValueError, TypeError:
            return cls()

    def write(self, home: Home) -> None:
        """A failure to write, as on a full disk, shows in `status` as a silent daemon."""
        self.updated_at = time.time()
        draft = home.data / f"health.{os.getpid()}.tmp"
        public = replace(
            self,
            error=self.error and unquoted(self.error, "the loader's log"),
            model_problems=[unquoted(problem, "logs/dbt.log") for problem in self.model_problems],
        )
        with suppress(OSError):
            draft.write_text(json.dumps(asdict(public)))
            draft.replace(home.data / "health.json")
        draft.unlink(missing_ok=True)
