"""The statements that dbt compiled for our models, and their replay.

A dbt command costs seconds. While the project is unchanged, a cycle runs the same statements again without it.
"""

import json
from dataclasses import asdict, dataclass, field
from functools import cache
from graphlib import TopologicalSorter
from typing import Any

import duckdb

from agentmart.home import STREAMS
from agentmart.storage import raw
from agentmart.storage.sql import Connection, identifier, records, transaction
from agentmart.storage.warehouse import PRICE_CHANGES, last_batch, last_batches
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
class Follower:
    """A model of the user's that is made from our models or from the raw records."""

    name: str
    table: str | None  # If it stores rows that may be dropped.
    feeds_bi: bool  # It is published, or a published model reads it.
    is_protected: bool  # By `full_refresh=false`, its own or that of a model that it reads.


@dataclass
class Plan:
    fingerprint: str
    builds: dict[str, str]  # Of each of our models and seeds, when the plan was made.
    steps: list[Step]
    tables: list[Table] = field(default_factory=list)
    followers: list[Follower] = field(default_factory=list)
    copies_content: bool = False  # Whether any model stores prompts, or the text of errors.

    @property
    def lookup_keys(self) -> dict[str, list[str]]:
        return {step.name: step.lookup_keys for step in self.steps if step.lookup_keys}

    @property
    def user_models(self) -> list[str]:
        return [table.name for table in self.tables if not table.is_ours]


def make(con: Connection, fingerprint: str, nodes: dict[str, dict[str, Any]]) -> Plan:
    """The plan for dbt's model `nodes`, all of ours having just been built."""
    statements = dict(con.execute("select name, statements from state.models").fetchall())
    lineage = _lineage(nodes)
    core = set().union(*(lineage[id_] for id_ in lineage if nodes[id_]["meta"].get("core")))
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
        for id_ in lineage
        if nodes[id_]["materialized"] == OURS
    ]
    # Staging goes first, so that all the new keys are known before any is searched for.
    steps.sort(key=lambda step: not step.lookup_keys)
    return Plan(fingerprint, _builds(con), steps)


def published_tables(nodes: dict[str, dict[str, Any]]) -> list[Table]:
    return [
        Table(n["name"], n["relation"], n["description"], n["columns"], n["meta"], n["materialized"] == OURS)
        for n in sorted(nodes.values(), key=lambda node: node["name"])
        if n["meta"].get("publish") and n["relation"]
    ]


def followers(nodes: dict[str, dict[str, Any]]) -> list[Follower]:
    lineage = _lineage(nodes)
    theirs = _users_nodes(nodes)
    following = {id_ for id_ in theirs if any(up not in theirs or _reads_content(nodes[up]) for up in lineage[id_])}
    protected = {
        id_ for id_ in following if nodes[id_]["materialized"] == "incremental" and nodes[id_]["full_refresh"] is False
    }
    return [
        Follower(
            node["name"],
            node["relation"] if node["materialized"] in ("table", "incremental") and id_ not in protected else None,
            any(other["meta"].get("publish") and id_ in lineage[down] for down, other in theirs.items()),
            bool(protected & lineage[id_]),
        )
        for id_, node in theirs.items()
        if id_ in following and node["relation"]
    ]


def copies_content(nodes: dict[str, dict[str, Any]]) -> bool:
    return any(map(_reads_content, _users_nodes(nodes).values()))


def _reads_content(node: dict[str, Any]) -> bool:
    return bool(set(node["sources"]) & set(STREAMS))


def _users_nodes(nodes: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Ours include the ephemeral models that they read."""
    ours = {up for id_, lineage in _lineage(nodes).items() if nodes[id_]["materialized"] == OURS for up in lineage}
    return {id_: node for id_, node in nodes.items() if id_ not in ours}


def _lineage(nodes: dict[str, dict[str, Any]]) -> dict[str, set[str]]:
    """Each model, after those that it reads, with itself and all of them."""
    lineage: dict[str, set[str]] = {}
    for id_ in TopologicalSorter({id_: node["parents"] for id_, node in nodes.items()}).static_order():
        if id_ in nodes:
            lineage[id_] = {id_}.union(*(lineage.get(parent, set()) for parent in nodes[id_]["parents"]))
    return lineage


def save(con: Connection, plan: Plan) -> None:
    con.execute("delete from state.plan")
    con.execute("insert into state.plan values (?)", [json.dumps(asdict(plan) | {"layout": _LAYOUT})])


def read(con: Connection) -> Plan | None:
    """The stored plan. There is none from the moment a model is rebuilt until a whole build succeeds."""
    for (text,) in con.execute("from state.plan").fetchall():
        plan = json.loads(text)
        if plan.pop("layout", None) == _LAYOUT and plan["builds"] == _builds(con):
            kinds = {"steps": Step, "tables": Table, "followers": Follower}
            return Plan(**plan | {name: [kind(**each) for each in plan[name]] for name, kind in kinds.items()})
    return None


def empty_models(con: Connection, plan: Plan) -> None:
    """Has the next update fill our models again from the raw data. Needed whenever raw rows that they hold change."""
    names = [step.name for step in plan.steps if step.streams]
    for name, definition in con.execute(
        "select table_name, sql from duckdb_tables() "
        "where database_name = current_database() and schema_name = 'main' and list_contains(?, table_name)",
        [names],
    ).fetchall():
        con.execute(f"drop table {identifier(name)}; {definition}")
    con.execute("update state.models set batch_id = 0 where list_contains(?, name)", [names])
    con.execute("update state.epoch set number = number + 1; update state.user_models set batch_id = -1")
    con.execute("drop table if exists state.key_files")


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

    if is_staging := any(step.lookup_keys for step in behind):
        raw.skip_until(con, min(progress[step.name] for step in behind))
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
    if is_staging:
        raw.skip_until(con, None)
    names = [step.name for step in behind]
    con.execute("update state.models set batch_id = ? where list_contains(?, name)", [last, names])


def restaged(con: Connection, plan: Plan, model: str, record_ids: list[int]) -> list[dict[str, Any]]:
    """What a staging model reads in these raw records, with the text of errors. Nothing is stored."""
    (insert,) = next(step.statements for step in plan.steps if step.name == model)
    chosen = f"record_id between {min(record_ids)} and {max(record_ids)} and list_contains({record_ids}, record_id)"
    with raw.only(con, chosen):
        con.execute("set variable done_batch = 0; set variable is_tracing = true")
        try:
            return records(con, insert.partition(" by name ")[2])
        finally:
            con.execute("reset variable is_tracing")


def _builds(con: Connection) -> dict[str, str]:
    return dict(con.execute("select name, build from state.models").fetchall())


def _progress(con: Connection) -> dict[str, int]:
    return dict(con.execute("select name, batch_id from state.models").fetchall())


@cache
def _parsed(statement: str) -> duckdb.Statement:
    return duckdb.extract_statements(statement)[0]
