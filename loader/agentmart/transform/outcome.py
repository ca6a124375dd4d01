"""Decides, at the end of a dbt command, what may be trusted and published."""

from dataclasses import replace
from typing import Any

from agentmart import seeds
from agentmart.home import Home
from agentmart.monitoring.health import Health
from agentmart.publish.publisher import Publisher
from agentmart.storage.sql import Connection, identifier, scalar, transaction
from agentmart.storage.warehouse import JOINS_AS_WRITTEN, last_batch
from agentmart.transform import plan as plans

_FAILED = ("error", "fail", "skipped", "runtime error")
PROTECTED = (
    "it may hold forgotten rows, since `full_refresh=false` kept a table from being rebuilt. "
    "Delete those rows or that setting, then run it with `dbt build --full-refresh`"
)


def finish(con: Connection, home: Home, fingerprint: str, build: dict[str, Any], is_by_user: bool) -> str:
    """`build` is what the finish_build macro sends. Returns a line for dbt's log."""
    nodes, outcomes = build["nodes"], build["outcomes"]
    ours = {id_ for id_, node in nodes.items() if node["materialized"] == plans.OURS}
    built = {o["id"] for o in outcomes if o["status"] == "success" and o["code"] != "UNCHANGED"}
    failures: dict[str, str] = {}
    _record_tests(con, home, build, ours)
    with transaction(con):
        if copies_content := build["stores_errors"] or plans.copies_content(nodes):
            con.execute("delete from state.content_copies; insert into state.content_copies values (true)")
        if is_by_user and build["is_full_refresh"]:
            names = [nodes[id_]["name"] for id_ in built & nodes.keys()]
            con.execute("delete from state.withdrawn where list_contains(?, name)", [names])
        for outcome in (o for o in outcomes if o["status"] in _FAILED):
            # A test that also reads one of the user's models is that model's test.
            theirs = [id_ for id_ in outcome["tested"] if id_ in nodes and id_ not in ours]
            for id_ in theirs or outcome["tested"] or [outcome["id"]]:
                cause = outcome["message"] or "skipped after an earlier failure"
                failures.setdefault(id_, f"{outcome['id']}: {cause}")
                if id_ in ours and outcome["status"] == "fail":
                    # What failed a test is built again from the raw data before anything is published.
                    con.execute("delete from state.models where name = ?", [nodes[id_]["name"]])
        if ours & failures.keys() or not _seeds_are_current(con, home):
            return "Not published: the build failed, or a seed has changed since it was built."
        if ours <= built:
            _drop_obsolete(con, {*seeds.SHAPES, *(node["name"] for node in nodes.values() if node["relation"])})
            plans.save(con, plans.make(con, fingerprint, nodes))
            con.execute("update state.user_models set batch_id = -1")
        if plan := plans.read(con):
            plan.tables, plan.followers = plans.published_tables(nodes), plans.followers(nodes)
            plan.copies_content = copies_content
            plans.save(con, plan)
        last = last_batch(con)
        if not plan or scalar(con, "select count(*) from state.models where batch_id < ?", last):
            return "Not published: this build left some of agentmart's models behind."
        for id_, node in nodes.items():
            if node["name"] in plan.user_models and id_ in built | failures.keys():
                _keep_copy(con, node, build["id"], last, failures.get(id_))
    con.execute(JOINS_AS_WRITTEN)
    publisher = Publisher(home)
    publisher.publish(con, plan.tables)
    publisher.generations.settle()
    con.execute("reset disabled_optimizers")
    return f"Published to {home.bi}"


def _record_tests(con: Connection, home: Home, build: dict[str, Any], ours: set[str]) -> None:
    """A failed test of our models needs attention until it passes or is removed, whatever is loaded meanwhile."""
    theirs = build["nodes"].keys() - ours
    with transaction(con):
        con.execute("delete from state.failed_tests where not list_contains(?, id)", [build["defined"]])
        for test in build["outcomes"]:
            if test["status"] in ("pass", "warn", "fail"):
                con.execute("delete from state.failed_tests where id = ?", [test["id"]])
            if test["status"] == "fail" and ours & set(test["tested"]) and not theirs & set(test["tested"]):
                con.execute("insert into state.failed_tests values (?, ?)", [test["id"], test["name"]])
    health, failed = Health.read(home), failed_tests(con)
    if health.failed_tests != failed:
        replace(health, failed_tests=failed).write(home)


def failed_tests(con: Connection) -> list[str]:
    names = con.execute("select name from state.failed_tests order by name").fetchall()
    return [f"the test {name} failed. Mend its cause, and run `dbt build` until it passes" for (name,) in names]


def _drop_obsolete(con: Connection, names: set[str]) -> None:
    """Removes the models that an earlier version built and this one lacks."""
    for name, kind in con.execute(
        "select name, table_type from state.models left join information_schema.tables "
        "on name = table_name and table_schema = 'main' where not list_contains(?, name)",
        [list(names)],
    ).fetchall():
        con.execute(f"drop {'view' if kind == 'VIEW' else 'table'} if exists {identifier(name)}")
        con.execute("delete from state.models where name = ?", [name])


def _seeds_are_current(con: Connection, home: Home) -> bool:
    stored = dict(con.execute("select name, fingerprint from state.models").fetchall())
    try:
        return all(stored.get(name) == seeds.read(home, name).fingerprint for name in seeds.SHAPES)
    except seeds.SeedError:
        return False


def _keep_copy(con: Connection, node: dict[str, Any], build: str, batch: int, problem: str | None) -> None:
    """Keeps a copy of a user's model that succeeded, so that a later failure leaves this one published."""
    name = node["name"]
    if con.execute("from state.withdrawn where name = ?", [name]).fetchall():
        problem = problem or PROTECTED
    kept = scalar(con, "select max(build) from state.user_models where name = ?", name)
    if not problem:
        con.execute(f"create or replace table held.{identifier(name)} as from {node['relation']}")
    con.execute("delete from state.user_models where name = ?", [name])
    con.execute(
        "insert into state.user_models values (?, ?, ?, ?)",
        [name, kept if problem else build, batch, problem],
    )
