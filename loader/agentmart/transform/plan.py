"""The statements that dbt compiled for our models, and their replay.

A dbt command costs seconds. While the project is unchanged, a cycle runs the same statements again without it.
"""

import json
from dataclasses import asdict, dataclass
from functools import cache
from graphlib import TopologicalSorter
from typing import Any

import duckdb

from agentmart.home import STREAMS
from agentmart.storage.sql import Connection, records
from agentmart.storage.warehouse import PRICE_CHANGES, last_batch, last_batches, transaction
from agentmart.transform.keys import KeyIndex

OURS = "incremental_batches"
# Raise this when a stored plan's fields change. dbt then makes the plan again.
_LAYOUT = 5


@dataclass
class Step:
    name: str
    statements: list[str]
    streams: list[str]  # The step has nothing to do until one of these has new records.
    needs_stream: str | None  # Nor while this one has never had any.
    needs_rows: str | None  # Nor while this model, which only a seed fills, is empty.
    triggers: list[str]  # If there are any, nor unless one of these models has new rows.
    is_core: bool
    lookup_keys: list[str]  # The columns by which later steps search this one's history.
    search_keys: dict[str, str]  # Models that it reads, each with a column of more keys to search for.


@dataclass
class Table:
    """A model to publish. For ours, `meta` says which rows a batch changes."""

    name: str
    relation: str
    description: str
    columns: dict[str, str]
    meta: dict[str, Any]
    is_ours: bool


@dataclass
class Plan:
    fingerprint: str
    builds: dict[str, str]  # Of each of our models and seeds, when the plan was made.
    steps: list[Step]
    tables: list[Table]

    @property
    def lookup_keys(self) -> dict[str, list[str]]:
        return {step.name: step.lookup_keys for step in self.steps if step.lookup_keys}

    @property
    def user_models(self) -> list[str]:
        return [table.name for table in self.tables if not table.is_ours]


def make(con: Connection, fingerprint: str, nodes: dict[str, dict[str, Any]]) -> Plan:
    """The plan for dbt's model `nodes`, all of ours having just been built."""
    statements = dict(con.execute("select name, statements from state.models").fetchall())
    graph = {id_: node["parents"] for id_, node in nodes.items()}
    order = [id_ for id_ in TopologicalSorter(graph).static_order() if id_ in nodes]
    lineage: dict[str, set[str]] = {}
    for id_ in order:
        lineage[id_] = {id_}.union(*(lineage.get(parent, set()) for parent in graph[id_]))
    core = set().union(*(lineage[id_] for id_ in order if nodes[id_]["meta"].get("core")))
    search_keys = {id_: node["meta"]["search_key"] for id_, node in nodes.items() if "search_key" in node["meta"]}
    steps = [
        Step(
            nodes[id_]["name"],
            json.loads(statements[nodes[id_]["name"]]),
            [
                stream
                for stream in (*STREAMS, PRICE_CHANGES)
                if any(stream in nodes[up]["sources"] for up in lineage[id_])
            ],
            nodes[id_]["meta"].get("needs_stream"),
            nodes[id_]["meta"].get("needs_rows"),
            nodes[id_]["meta"].get("triggers", []),
            id_ in core,
            nodes[id_]["meta"].get("lookup_keys", []),
            {nodes[up]["name"]: key for up, key in search_keys.items() if up in lineage[id_] - {id_}},
        )
        for id_ in order
        if nodes[id_]["materialized"] == OURS
    ]
    # Staging goes first, so that all the new keys are known before any is searched for.
    steps.sort(key=lambda step: not step.lookup_keys)
    return Plan(fingerprint, _builds(con), steps, published_tables(nodes))


def published_tables(nodes: dict[str, dict[str, Any]]) -> list[Table]:
    return [
        Table(n["name"], n["relation"], n["description"], n["columns"], n["meta"], n["materialized"] == OURS)
        for n in sorted(nodes.values(), key=lambda node: node["name"])
        if n["meta"].get("publish") and n["relation"]
    ]


def save(con: Connection, plan: Plan) -> None:
    con.execute("delete from state.plan")
    con.execute("insert into state.plan values (?)", [json.dumps(asdict(plan) | {"layout": _LAYOUT})])


def read(con: Connection) -> Plan | None:
    """The stored plan. There is none from the moment a model is rebuilt until a whole build succeeds."""
    for (text,) in con.execute("from state.plan").fetchall():
        plan = json.loads(text)
        if plan.get("layout") == _LAYOUT and plan["builds"] == _builds(con):
            steps, tables = [Step(**s) for s in plan["steps"]], [Table(**t) for t in plan["tables"]]
            return Plan(plan["fingerprint"], plan["builds"], steps, tables)
    return None


def discard_models(con: Connection) -> None:
    """Has every model built again from the raw data. Needed whenever raw rows that they hold are changed."""
    con.execute("delete from state.models")


def update_core(con: Connection, plan: Plan, keys: KeyIndex) -> None:
    """Brings the core marts and all that they read up to the last batch, in one transaction."""
    with transaction(con):
        replay(con, [step for step in plan.steps if step.is_core], last_batch(con), keys)
    keys.update()


def update_others(con: Connection, plan: Plan) -> None:
    """Brings the other models up to the core ones, in one transaction. Cycles may go on meanwhile."""
    with transaction(con):
        replay(con, [step for step in plan.steps if not step.is_core], done_batch(con, plan, is_core=True))


def done_batch(con: Connection, plan: Plan, is_core: bool) -> int:
    """The last batch that all the core models hold, or all the others."""
    progress = _progress(con)
    return min(progress[step.name] for step in plan.steps if step.is_core == is_core)


def replay(con: Connection, steps: list[Step], last: int, keys: KeyIndex | None = None) -> None:
    """Brings these steps up to the batch `last`, in the caller's transaction."""
    progress, latest = _progress(con), last_batches(con)
    behind = [step for step in steps if progress[step.name] < last]
    if not behind:
        return
    variables: dict[str, int] = {}

    @cache
    def first_match(done: int, *more: tuple[str, str]) -> int:
        if not keys or latest[PRICE_CHANGES] > done:
            return 0
        return min(first_match(done), keys.first_holding(done, dict(more))) if more else keys.first_match(done)

    @cache
    def has_rows(model: str, where: str = "true") -> bool:
        return bool(con.execute(f"select 1 from {model} where {where} limit 1").fetchall())

    for step in behind:
        done = progress[step.name]
        is_used = (not step.needs_stream or latest[step.needs_stream]) and (
            not step.needs_rows or has_rows(step.needs_rows)
        )
        is_new = is_used and any(latest[stream] > done for stream in step.streams)
        if is_new and (not step.triggers or any(has_rows(model, f"batch_id > {done}") for model in step.triggers)):
            wanted = {"done_batch": done, "last_batch": last}
            if not step.lookup_keys:
                wanted["first_match"] = first_match(done, *step.search_keys.items())
            for name, value in wanted.items() - variables.items():
                con.execute(f"set variable {name} = {value}::bigint")
            variables |= wanted
            for statement in step.statements:
                con.execute(_parsed(statement))
    names = [step.name for step in behind]
    con.execute("update state.models set batch_id = ? where list_contains(?, name)", [last, names])


def restaged(con: Connection, plan: Plan, model: str, record_ids: list[int]) -> list[dict[str, Any]]:
    """What a staging model reads in these raw records, with the text of errors. Nothing is stored."""
    (insert,) = next(step.statements for step in plan.steps if step.name == model)
    con.begin()
    try:
        for stream in STREAMS:
            con.execute(
                f"create or replace view raw.{stream} as from stored.{stream} "
                f"where line > 0 and record_id in ({', '.join(map(str, record_ids))})"
            )
        con.execute("set variable done_batch = 0; set variable is_tracing = true")
        return records(con, f"{insert} returning *")
    finally:
        con.rollback()
        con.execute("reset variable is_tracing")


def _builds(con: Connection) -> dict[str, str]:
    return dict(con.execute("select name, build from state.models").fetchall())


def _progress(con: Connection) -> dict[str, int]:
    return dict(con.execute("select name, batch_id from state.models").fetchall())


@cache
def _parsed(statement: str) -> duckdb.Statement:
    return duckdb.extract_statements(statement)[0]
