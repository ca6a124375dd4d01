"""Tells when the dbt project in a home has changed: its models, macros, seeds or vars."""

import hashlib
import os
import re

import duckdb

from agentmart import __version__
from agentmart.home import Home
from agentmart.prices import changes

_WATCHED = ("dbt_project.yml", "profiles.yml", ".agentmart", "models", "macros", "seeds")
_SUFFIXES = (".sql", ".yml", ".yaml", ".md", ".csv", ".jsonl", ".py")
_ENV_VAR = re.compile(rb"""env_var\(\s*\\?['"]+(\w+)""")


class Project:
    def __init__(self, home: Home, watched: tuple[str, ...] = _WATCHED) -> None:
        """By default it leaves out the prices, which reach the marts with no dbt build."""
        self._home, self._watched = home, watched
        self._skipped = {f"{home.root}/{name}" for name in changes.FILES if name not in watched}
        self._files: list[tuple[str, int, int]] = []
        self._fingerprint = ""

    def fingerprint(self) -> str:
        """A digest of the files and of the environment variables they read. Cheap while nothing changes."""
        files = [file for name in self._watched for file in _stat_all(f"{self._home.root}/{name}")]
        files = [file for file in files if file[0] not in self._skipped]
        if files != self._files or not self._fingerprint:
            digest = hashlib.sha256(f"{__version__} {duckdb.__version__}".encode())
            for path, _, _ in files:
                with open(path, "rb") as file:
                    text = file.read()
                # The profile's variables say where things are, and not what the models compile to.
                names = [] if path.endswith("/profiles.yml") else _ENV_VAR.findall(text)
                values = [os.environ.get(name.decode()) for name in names]
                digest.update(repr((self._home.name_of(path), values, len(text))).encode() + text)
            self._files, self._fingerprint = files, digest.hexdigest()
        return self._fingerprint

    def changed_between(self, start: float, end: float) -> bool:
        """Whether a file, as last fingerprinted, was changed between two times."""
        return any(start < changed / 1e9 <= end for _, changed, _ in self._files)


def _stat_all(path: str) -> list[tuple[str, int, int]]:
    try:
        if path.endswith(_SUFFIXES):
            stat = os.stat(path)
            return [(path, stat.st_ctime_ns, stat.st_size)]
        names = sorted(name for name in os.listdir(path) if not name.startswith((".", "~")))
    except FileNotFoundError, NotADirectoryError:
        return []
    return [file for name in names for file in _stat_all(f"{path}/{name}")]
