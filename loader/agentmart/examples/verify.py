"""Runs the real loader and models on the documented sample, and has Great Expectations check every value."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from agentmart.examples import sample
from agentmart.home import Home
from agentmart.load import load
from agentmart.publish import marts
from agentmart.transform import scaffold

Rows = list[tuple[Any, ...]]

_TABLES = {
    "agent_tool_calls": (sample.TOOL_CALLS_SQL, sample.TOOL_CALL_COLUMNS, sample.TOOL_CALLS),
    "agent_performance_metrics": (sample.WINDOWS_SQL, sample.WINDOW_COLUMNS, sample.WINDOWS),
}


@dataclass
class Check:
    table: str
    rows: int
    expectations: int
    success: bool
    differences: list[str]


def verify(home: Home | None = None, docs: Path | None = None) -> list[Check]:
    """Checks the installed models, or `home`'s copy of them, in a scratch home with the sample's seeds and no vars."""
    with TemporaryDirectory(prefix="agentmart-verify-") as folder:
        scratch = Home.at(Path(folder) / "home")
        scaffold.create(scratch)
        scaffold.refresh(scratch)
        if home:
            _copy_our_models(home, scratch)
        sample.deliver(scratch)
        load(scratch)
        with marts.connect(scratch) as con:
            actual = {table: con.execute(sql).fetchall() for table, (sql, _, _) in _TABLES.items()}
        return _validate(actual, Path(folder), docs)


def _copy_our_models(home: Home, scratch: Home) -> None:
    """So that an edit to our models in a checkout, or under .agentmart/, is what gets checked."""
    source = home.root / ".agentmart" if scaffold.is_current(home) else home.root
    for ours in ("models", "macros"):
        for path in (scratch.root / ".agentmart" / ours).rglob("*.sql"):
            edited = source / path.relative_to(scratch.root / ".agentmart")
            if edited.is_file():
                shutil.copyfile(edited, path)


def _validate(actual: dict[str, Rows], folder: Path, docs: Path | None) -> list[Check]:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    # These take seconds to import, and only this command needs them.
    with _hidden("pyspark"):
        import great_expectations as gx
    import pandas as pd
    from great_expectations import expectations as expect
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="file", project_root_dir=folder)
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    source = context.data_sources.add_pandas("sample")
    checks = []
    for table, (_, columns, expected) in _TABLES.items():
        frame = pd.concat(
            [
                pd.DataFrame([[_spell(value) for value in row] for row in rows], columns=names)
                for rows, names in ((actual[table], columns), (expected, [f"expected {c}" for c in columns]))
            ],
            axis="columns",
        ).fillna("no row")
        suite = context.suites.add(gx.ExpectationSuite(table))
        suite.add_expectation(expect.ExpectTableRowCountToEqual(value=len(expected)))
        for column in columns:
            suite.add_expectation(
                expect.ExpectColumnPairValuesToBeEqual(column_A=column, column_B=f"expected {column}")
            )
        batch = source.add_dataframe_asset(table).add_batch_definition_whole_dataframe("all")
        definition = context.validation_definitions.add(gx.ValidationDefinition(name=table, data=batch, suite=suite))
        result = definition.run(batch_parameters={"dataframe": frame}, result_format="COMPLETE")
        differences = list(_differences(result.results))
        if len(actual[table]) != len(expected):
            differences.insert(0, f"{len(actual[table])} rows, expected {len(expected)}")
        checks.append(Check(table, len(actual[table]), len(result.results), bool(result.success), differences))
    if docs:
        context.build_data_docs()
        shutil.copytree(folder / "gx/uncommitted/data_docs/local_site", docs, dirs_exist_ok=True)
    return checks


@contextmanager
def _hidden(package: str) -> Iterator[None]:
    """Great Expectations imports Spark Connect if it can, and under `python -c` that import exits with status 0."""
    if package in sys.modules:
        yield
        return
    sys.modules[package] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        del sys.modules[package]


def _spell(value: object) -> str:
    """Values are compared as text, so that null equals null, and numbers to twelve digits."""
    if isinstance(value, float | Decimal | int) and not isinstance(value, bool):
        return f"{float(value):.12g}"
    return value.isoformat(" ") if isinstance(value, datetime) else "null" if value is None else str(value)


def _differences(results: list[Any]) -> Iterator[str]:
    for result in results:
        if column := result.expectation_config.kwargs.get("column_A"):
            pairs = zip(result.result["unexpected_index_list"], result.result["unexpected_list"], strict=True)
            for index, (got, expected) in pairs:
                yield f"row {index + 1}, {column}: got {got}, expected {expected}"
