"""A consistent copy of the warehouse and the user's project, laid out as a home."""

import shutil
from pathlib import Path
from uuid import uuid4

from agentmart.errors import AgentmartError
from agentmart.home import Home
from agentmart.kafka.delivery import Partition
from agentmart.storage import disk, locks, warehouse

_PROJECT = ("dbt_project.yml", "profiles.yml", "seeds", "models", "macros", "tests", ".agentmart")


def backup(home: Home, target: Path) -> None:
    """The daemon pauses for as long as a plain copy of the files takes."""
    target = target.resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise AgentmartError(f"{target} already exists. Name a new or empty folder.")
    if any(target.is_relative_to(home.root / name) for name in (*_PROJECT, "inbox")):
        raise AgentmartError(f"{target} is inside the home's inbox or project files. Name another folder.")
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".backup-{uuid4().hex}")
    with locks.turn(home.require()):
        with warehouse.connect(home) as con:
            con.execute("checkpoint")
        link = warehouse.backup_link(home)
        link.symlink_to(scratch)
        try:
            scratch.mkdir(mode=0o700)
            _copy(home, Home(scratch / "home"))
            (scratch / "home").rename(target)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            link.unlink()
    disk.sync(target.parent)


def _copy(home: Home, draft: Home) -> None:
    draft.data.mkdir(parents=True)
    shutil.copy(home.warehouse, draft.warehouse)
    warehouse.create(draft)
    shutil.copytree(home.raw, draft.raw)
    for partition in Partition.all_of(home):
        partition.back_up(draft)
    for name in _PROJECT:
        if (source := home.root / name).is_dir():
            shutil.copytree(source, draft.root / name, dirs_exist_ok=True)
        elif source.exists():
            shutil.copy(source, draft.root / name)
    for path in draft.root.rglob("*"):
        disk.sync(path)
