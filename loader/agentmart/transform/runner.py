"""Runs dbt in this process, for a loader that holds the turn and has closed the warehouse."""

import gc
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from agentmart.errors import ABOUT_A_VALUE, AgentmartError, explain
from agentmart.home import Home
from agentmart.transform.plan import OURS

_OUR_MODELS = f"config.materialized:{OURS}"


class ModelError(AgentmartError):
    """dbt ran, and a model failed."""

    @property
    def is_about_a_value(self) -> bool:
        """dbt passes on only the text of DuckDB's error."""
        return bool(re.search(ABOUT_A_VALUE, str(self)))


def build_ours(home: Home, reads_records: bool = True) -> None:
    """Builds our seeds and models. Their tests read all of history, so they are left to `dbt build`.

    Unless it `reads_records`, it only makes the tables and the plan, whose replay then fills them.
    """
    tests = ["--exclude-resource-type", "test", "--exclude-resource-type", "unit_test"]
    for result in _build(home, "--select", f"+{_OUR_MODELS}", *tests, reads_records=reads_records):
        if result.status == "error":
            raise ModelError(f"dbt could not build {result.node.name}: {explain(Exception(result.message))}")


def build_users(home: Home, names: list[str], afresh: bool) -> None:
    """Builds and tests the user's published models. The warehouse records the ones that fail."""
    selected = [f"+{name}" for name in names] + ["--full-refresh"] * afresh
    _build(home, "--select", *selected, "--exclude", f"+{_OUR_MODELS}", "--indirect-selection", "cautious")


@contextmanager
def _without_dotenv() -> Iterator[None]:
    """dbt would add the nearest .env at or above the working folder to our environment, which may be any project's."""
    name = "PYTHON_DOTENV_DISABLED"
    was_unset = name not in os.environ
    os.environ.setdefault(name, "1")
    try:
        yield
    finally:
        if was_unset:
            del os.environ[name]


@cache
@_without_dotenv()
def dbt() -> Any:
    """dbt takes over a second to import, and most cycles do without it. Its objects are never garbage."""
    gc.disable()
    try:
        from dbt.cli.main import dbtRunner
    finally:
        gc.freeze()
        gc.enable()
    return dbtRunner


@_without_dotenv()
def _build(home: Home, *arguments: str, reads_records: bool = True) -> list[Any]:
    runner = dbt()
    from agentmart.transform import plugin

    folders = ["--project-dir", str(home.root), "--profiles-dir", str(home.root)]
    quiet = ["--log-level", "none", "--log-level-file", "info", "--no-write-json"]
    plugin.borrowed[home] = reads_records
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)  # dbt makes millions of objects, and the collector would take a tenth of its time.
    try:
        result = runner().invoke(["build", *folders, *quiet, *arguments])
    finally:
        gc.set_threshold(*thresholds)
        del plugin.borrowed[home]
    if result.exception and not isinstance(result.exception, Exception):
        raise result.exception  # dbtRunner also catches Ctrl-C.
    if result.exception:
        raise AgentmartError(f"dbt could not run: {explain(result.exception)}")
    return list(result.result)
