"""The layout of a home: one installation's folder."""

import os
from dataclasses import dataclass
from pathlib import Path

from agentmart.errors import AgentmartError

STREAMS = ("agent_runs", "agent_traces", "otlp")


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def at(cls, path: str | Path | None = None) -> Home:
        """The home at `path`, else at AGENTMART_HOME, else in the current folder. It need not exist."""
        return cls(Path(path or os.environ.get("AGENTMART_HOME") or ".").expanduser().resolve())

    def exists(self) -> bool:
        project = self.root / "dbt_project.yml"
        return project.is_file() and b"agentmart" in project.read_bytes()

    def require(self) -> Home:
        if not self.exists():
            raise AgentmartError(
                f"{self.root} is not an agentmart home. Run `agentmart init` there, or name one with --home."
            )
        return self

    @property
    def inbox(self) -> Path:
        return self.root / "inbox"

    @property
    def seeds(self) -> Path:
        return self.root / "seeds"

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def warehouse(self) -> Path:
        return self.data / "warehouse.duckdb"

    @property
    def private(self) -> Path:
        return self.data / "private"

    @property
    def raw(self) -> Path:
        return self.private / "raw"

    @property
    def archive(self) -> Path:
        return self.root / "archive"

    @property
    def bi(self) -> Path:
        return self.data / "bi.duckdb"

    @property
    def published(self) -> Path:
        return self.data / "published"

    def locate(self, path: str | Path) -> str:
        """The absolute path of a file that a user named. One in the inbox is spelt as a scan would find it."""
        given = Path(os.path.abspath(path))
        for folder in reversed(given.parents):
            if folder.resolve() == self.root:
                return str(self.root / given.relative_to(folder))
        return str(given)

    def name_of(self, path: str | Path) -> str:
        """A file's name in the warehouse: relative to the home when inside it, and always valid text."""
        name = str(path).removeprefix(f"{self.root}/")
        return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")
