"""Decides, from the models, which records and spans are a customer's.

Besides those that name the customer, they are the rest of the customer's runs, and every other report of the same run
or call: it holds the same prompts, and would start to count once the first had gone.
"""

import json

from agentmart.errors import AgentmartError
from agentmart.home import STREAMS
from agentmart.storage.sql import Connection, literal, scalar

# `theirs` is true of a row with the customer's values, and `unclaimed` of one that has no others.
_RUNS = """
create temp table their_runs as
with reports as not materialized (
    select record_id as run_id, source, trace_id, agent_id, tenant_id, {theirs} as theirs, {unclaimed} as unclaimed
    from stg_records where reject_reason is null
    union all
    select run_id, source, trace_id, agent_id, tenant_id, {theirs}, {unclaimed} from int_traced_runs
),
named as (from reports where theirs)
select run_id from named
union
select other.run_id from reports as other join named using (trace_id, agent_id)
where other.unclaimed and other.source <> named.source
    and (other.tenant_id = named.tenant_id or 'default' in (other.tenant_id, named.tenant_id));

insert into their_runs
select record_id from stg_records
where copy_key in (select copy_key from stg_records where record_id in (from their_runs));

insert into their_runs
with calls as (
    select run_id, id_key, look_key, scope, started_at, ended_at, outcome, unclaimed, twin_period,
        run_id in (from their_runs) as theirs, unnest([twin_period - 1, twin_period, twin_period + 1]) as period
    from int_spans join (select run_id, outcome, {unclaimed} as unclaimed from int_traced_runs) using (run_id)
    where twin_period is not null
),
twins as (from calls where outcome = 'duplicate' and period = twin_period),
pairs as (
    select calls, twins from calls join twins using (id_key, period)
    union all
    select calls, twins from calls join twins using (look_key, period)
    where calls.scope <> twins.scope and calls.started_at <= twins.ended_at and twins.started_at <= calls.ended_at
)
select twins.run_id from pairs where calls.theirs and twins.unclaimed
union
select calls.run_id from pairs where twins.theirs and calls.unclaimed
"""

# A span that is part of no run, such as a request's, goes if every run in its trace does.
_SPANS = """
create temp table doomed_spans as
with runs as (select run_id, trace_id, run_id in (from their_runs) as is_doomed from int_traced_runs),
traces as (select trace_id from runs group by 1 having bool_and(is_doomed)),
spans as (
    select node from (select * replace ({span_labels}) from int_spans)
    where run_id in (select run_id from runs where is_doomed) or {theirs}
)
select record_id, span_place, not bool_and(is_doomed) over (partition by record_id) as is_mixed
from (
    select record_id, span_place, coalesce(
        node in (from spans) or {theirs}
        or trace_id in (from traces) or ({unclaimed} and trace_id is null and record_id in (from mentions)),
        false
    ) as is_doomed
    from (select * replace ({span_labels}) from stg_otlp_spans)
)
qualify is_doomed
"""

_DOOMED = """
create temp table doomed as
select record_id from stg_records
where record_id in (from their_runs)
    or (reject_reason is not null and ({theirs} or ({unclaimed} and record_id in (from mentions))))
union select record_id from doomed_spans
"""


def mark(con: Connection, labels: dict[str, str]) -> tuple[int, int]:
    """Makes the temporary tables `doomed` and `doomed_spans`. Returns how many run records and spans they name."""
    columns = _columns(con, labels)
    parts = {
        "theirs": "coalesce({}, false)".format(" and ".join(f"{name} = {value}" for name, value in columns.items())),
        "unclaimed": " and ".join(
            f"coalesce({name} = {value} or {name} = 'default' and {name == 'tenant_id'}, true)"
            for name, value in columns.items()
        ),
        "span_labels": ", ".join(f"coalesce({name}, resource_{name}) as {name}" for name in columns),
    }
    _mark_mentions(con, labels)
    for statements in (_RUNS, _SPANS, _DOOMED):
        con.execute(statements.format(**parts))
    exports, spans = con.execute("select count(distinct record_id), count(*) from doomed_spans").fetchall()[0]
    return scalar(con, "select count(*) from doomed") - exports, spans


def _columns(con: Connection, labels: dict[str, str]) -> dict[str, str]:
    """Each label's column in staging, with its value as SQL."""
    staged = [row[0] for row in con.execute("describe stg_records").fetchall()]
    known = {"tenant_id": "tenant_id"} | {name[4:].lower(): name for name in staged if name.startswith("dim_")}
    for name in labels:
        if name not in known:
            raise AgentmartError(
                f"{name} is not a dimension. Add it to the var dimensions, or use one of {', '.join(known)}."
            )
    return {known[name]: literal(value) for name, value in labels.items()}


def _mark_mentions(con: Connection, labels: dict[str, str]) -> None:
    """A line that cannot be parsed names no customer, so it is searched for the values as JSON texts."""
    spellings = [{json.dumps(value, ensure_ascii=is_ascii) for is_ascii in (True, False)} for value in labels.values()]
    mentions = " and ".join(
        "({})".format(
            " or ".join(f"contains(coalesce(payload, decode(bytes, 'replace')), {literal(text)})" for text in texts)
        )
        for texts in spellings
    )
    rejected = "record_id in (select record_id from rejected_records)"
    found = (f"select record_id from (from raw.{stream} where {rejected}) where {mentions}" for stream in STREAMS)
    con.execute(f"create temp table mentions as {' union all '.join(found)}")
