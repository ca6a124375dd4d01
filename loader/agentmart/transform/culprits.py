"""Finds the records that make a model fail, and sets them aside, so that the rest can load.

A trial replays the plan on a range of the records, in a transaction that is then rolled back.
"""

import logging
from collections.abc import Callable

import duckdb

from agentmart.home import STREAMS
from agentmart.storage import raw
from agentmart.storage.sql import Connection, scalar, transaction
from agentmart.storage.warehouse import last_batch
from agentmart.transform import plan as plans

log = logging.getLogger("agentmart")

# What a record can cause, unlike a full disk or a missing table.
ERRORS = (duckdb.DataError, duckdb.InvalidInputException, duckdb.OutOfMemoryException, duckdb.InternalError)

_REASON = "the record is set aside: "
# If a smaller record runs out of memory, the limit is at fault.
_LARGE_BYTES = 1 << 20
_RAW = " union all ".join(f"from raw.{stream}" for stream in STREAMS)

Trial = Callable[[int, int], Exception | None]


def set_aside(con: Connection, plan: plans.Plan, after_batch: int, are_staged: bool) -> bool:
    """Searches the batches after `after_batch`. Returns whether it found a record that is at fault.

    If the core models already hold those batches, they `are_staged`, and a find has every model built again.
    """
    ((first, last),) = con.execute(
        f"select min(record_id), max(record_id) from ({_RAW}) where batch_id > ?", [after_batch]
    ).fetchall()

    def trial(start: int, end: int) -> Exception | None:
        return _try(con, plan, after_batch, are_staged, start, end)

    if first is None or trial(first, first - 1):
        return False
    reasons = {}
    while first <= last and (error := trial(first, last)):
        record, error = _bisect(trial, first, last, error)
        if not (reason := _blame(con, record, error)):
            break
        reasons[record], first = reason, record + 1
    with transaction(con):
        con.execute("insert into state.set_aside select unnest(?), unnest(?)", [list(reasons), list(reasons.values())])
        if reasons and are_staged:
            plans.empty_models(con, plan)
    return bool(reasons)


def release(con: Connection, plan: plans.Plan) -> int:
    """Has the models try again the records that were set aside. Returns how many there are."""
    with transaction(con):
        if count := int(scalar(con, "delete from state.set_aside")):
            plans.empty_models(con, plan)
    return count


def _bisect(trial: Trial, first: int, last: int, error: Exception) -> tuple[int, Exception]:
    """The first record of a failing range that fails, alone or together with some that come before it."""
    start = first
    while first < last:
        middle = (first + last) // 2
        if failure := trial(start, middle):
            last, error = middle, failure
        else:
            first = middle + 1
            if failure := trial(first, last):
                start, error = first, failure
    return first, error


def _try(con: Connection, plan: plans.Plan, done: int, are_staged: bool, start: int, end: int) -> Exception | None:
    steps = [step for step in plan.steps if step.is_core or are_staged]
    try:
        with raw.only(con, f"record_id between {start} and {end}"):
            for step in (step for step in steps if are_staged and step.streams and step.statements):
                con.execute(f"create or replace table {step.name} as from {step.name} limit 0")
                con.execute("update state.models set batch_id = ? where name = ?", [done, step.name])
            plans.replay(con, steps, last_batch(con))
            for table in plan.tables:
                if are_staged and table.meta.get("strategy") == "view":
                    con.execute(f"create or replace table held._trial as from {table.relation}")
    except ERRORS as error:
        return error
    return None


def _blame(con: Connection, record: int, error: Exception) -> str | None:
    """The reason to reject the record, if it is at fault. It is published, so it leaves out the error's text."""
    is_memory = isinstance(error, duckdb.OutOfMemoryException)
    for file, line in con.execute(
        f"select file, line from ({_RAW}) where record_id = ? and problem is null and strlen(payload) > ?",
        [record, _LARGE_BYTES * is_memory],
    ).fetchall():
        log.warning("%s line %s is set aside: %s", file, line, str(error).splitlines()[0][:300])
        return _REASON + ("it needs more than AGENTMART_MEMORY_LIMIT" if is_memory else "a model fails on it")
    return None
