"""What `prune` and `forget` share. Each marks records in a table, `doomed`, and removes them in one commit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import duckdb
import numpy as np
import pyarrow as pa

from agentmart.errors import AgentmartError, explain
from agentmart.home import Home
from agentmart.ingest import repeats
from agentmart.pipeline import Pipeline, open_pipeline
from agentmart.storage import raw
from agentmart.storage.sql import Connection, identifier, scalar, transaction
from agentmart.transform import outcome
from agentmart.transform import plan as plans


@dataclass
class Removed:
    records: int = 0
    spans: int = 0  # Where they are counted apart from the exports that held them.
    holders: list[str] = field(default_factory=list)  # Files outside data/ that still hold any of it.
    notes: list[str] = field(default_factory=list)  # What became of the user's models.


@contextmanager
def built_pipeline(home: Home) -> Iterator[Pipeline]:
    """Nothing is removed unless the marts can be built again afterwards."""
    with open_pipeline(home.require()) as pipeline:
        pipeline.transform(core_only=False)
        _plan_of(pipeline)
        yield pipeline


def count_doomed(con: Connection) -> int:
    count: int = scalar(con, "select count(*) from doomed")
    return count


def remove_raw(con: Connection, fate: str, remains: Callable[[int, bytes], bytes | None] | None = None) -> None:
    """`remains` gives what is to be left of a doomed record, from its id and its text."""
    ids = np.sort(con.execute("from doomed").fetchnumpy()["record_id"])

    def change(group: pa.Table) -> pa.Table:
        found = group["record_id"].to_numpy()
        is_kept = ids.take(ids.searchsorted(found), mode="clip") != found
        if remains and not is_kept.all():
            texts = group["record"].to_pylist()
            for place in np.flatnonzero(~is_kept).tolist():
                texts[place] = remains(int(found[place]), texts[place])
                is_kept[place] = texts[place] is not None
            group = group.set_column(group.num_columns - 1, "record", pa.array(texts, pa.binary()))
        return group.filter(is_kept)

    repeats.remember(con, "doomed", fate)
    con.execute("delete from state.set_aside where record_id in (from doomed)")
    raw.rewrite(con, "doomed", change)


def remove_whole(con: Connection, fate: str) -> None:
    remove_raw(con, fate)
    for table in raw.KEPT:
        con.execute(f"delete from stored.{table} where record_id in (from doomed)")


def commit(
    pipeline: Pipeline, done: str, remove: Callable[[], None], rebuilds: bool = True, is_erasure: bool = False
) -> list[str]:
    """Runs `remove` in a transaction. Then, if it `rebuilds`, makes the marts and the warehouse's file anew.

    `done` is what has then happened to the records, such as "pruned". Returns notes on the user's models.
    """
    con, plan = pipeline.connection(), _plan_of(pipeline)
    try:
        with transaction(con):
            remove()
            dropped = _drop_copies(con, plan, is_erasure) if rebuilds else []
    except Exception as error:
        with suppress(OSError, duckdb.Error):
            raw.delete_unlisted(con)
        raise AgentmartError(f"Nothing was {done}: {explain(error)}") from error
    try:
        con.execute("drop table doomed")
        raw.delete_unlisted(con)
        if not rebuilds:
            return []
        pipeline.close()
        pipeline.update()
        _plan_of(pipeline)
        return _notes(pipeline, dropped)
    except Exception as error:
        raise AgentmartError(
            f"The records are {done} for good, but may still be in the marts and on disk: {explain(error)}\n"
            "Once that is mended, the next `agentmart load` or `watch` finishes the work."
        ) from error


def _drop_copies(con: Connection, plan: plans.Plan, is_erasure: bool) -> list[str]:
    """Empties our models and drops the user's. Returns those that only the user's next dbt command builds again."""
    plans.empty_models(con, plan)
    con.execute("insert into state.removals values ('records')")
    followers = [each for each in plan.followers if is_erasure or (each.feeds_bi and not each.is_protected)]
    for follower in followers:
        if follower.table:
            con.execute(f"drop table if exists {follower.table}")
        if follower.is_protected:
            con.execute("insert into state.withdrawn values (?)", [follower.name])
    # Also the last good copies of models that are no longer published.
    spared = {each.name for each in plan.followers if each not in followers}
    for (name,) in con.execute("select table_name from duckdb_tables() where schema_name = 'held'").fetchall():
        if name not in spared:
            con.execute(f"drop table held.{identifier(name)}")
            con.execute("update state.user_models set build = null where name = ?", [name])
    return [each.name for each in followers if not each.feeds_bi and (each.table or each.is_protected)]


def _notes(pipeline: Pipeline, unpublished: list[str]) -> list[str]:
    health = pipeline.health()
    health.write(pipeline.home)
    protected = {each.name for each in _plan_of(pipeline).followers if each.is_protected}
    return [f"{problem[:1].upper()}{problem[1:]}" for problem in health.model_problems] + [
        f"Your model {name} "
        + (f"was left: {outcome.PROTECTED}." if name in protected else "is gone until dbt builds it.")
        for name in unpublished
    ]


def _plan_of(pipeline: Pipeline) -> plans.Plan:
    if pipeline.build_problem or not pipeline.plan:
        raise AgentmartError(pipeline.build_problem)
    return pipeline.plan
