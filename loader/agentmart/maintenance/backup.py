"""A consistent copy of the warehouse and the user's project, laid out as a home."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from agentmart.errors import AgentmartError
from agentmart.home import Home
from agentmart.storage import locks, warehouse

_PROJECT = ("dbt_project.yml", "profiles.yml", "seeds", "models", "macros", "tests", ".agentmart")


def backup(home: Home, target: Path) -> None:
    """The daemon pauses for as long as a plain copy of the files takes."""
    target = target.resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise AgentmartError(f"{target} already exists. Name a new or empty folder.")
    if any(target.is_relative_to(home.root / name) for name in (*_PROJECT, "inbox")):
        raise AgentmartError(f"{target} is inside the home's inbox or project files. Name another folder.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=".backup-") as scratch:
        draft = Home(Path(scratch) / "home")
        draft.data.mkdir(parents=True)
        with locks.turn(home.require()):
            with warehouse.connect(home) as con:
                con.execute("checkpoint")
            shutil.copy(home.warehouse, draft.warehouse)
            warehouse.create(draft)
            for name in _PROJECT:
                if (source := home.root / name).is_dir():
                    shutil.copytree(source, draft.root / name, dirs_exist_ok=True)
                elif source.exists():
                    shutil.copy(source, draft.root / name)
        for path in draft.root.rglob("*"):
            warehouse.sync(path)
        draft.root.rename(target)
    warehouse.sync(target.parent)
