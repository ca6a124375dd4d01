"""The questions that the loader asks of the models.

Each works on the warehouse, and those on marts alone on a published file too.
"""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from agentmart.home import STREAMS
from agentmart.storage.sql import Connection, identifier, literal, records, scalar

OUTCOMES = ("loaded", "kept", "filtered", "duplicates", "rejected")
STAGED_RECORDS, STAGED_SPANS = "stg_records", "stg_otlp_spans"
REJECT_COLUMNS = ["source", "file", "line", "reason", "loaded_at", "text"]


def record_counts(con: Connection, after_batch: int = 0) -> dict[str, int]:
    totals = ", ".join(f"coalesce(sum({name}), 0) as {name}" for name in OUTCOMES)
    return records(con, f"select {totals} from record_counts where loaded_batch > ?", after_batch)[0]


def last_counted_batch(con: Connection) -> int:
    batch: int = scalar(con, "select coalesce(max(loaded_batch), 0) from record_counts")
    return batch


def last_times(con: Connection, runs: str = "agent_runs") -> tuple[datetime | None, datetime | None]:
    """The time of the last run, and of the last batch. A run dated far ahead of its load has a wrong clock."""
    is_credible = "event_ts <= loaded_at + interval 15 minutes"
    last_run = f"select event_ts from {runs} where {is_credible} order by event_ts desc limit 1"
    ((event, load),) = con.execute(f"select ({last_run}), (select max(loaded_at) from record_counts)").fetchall()
    return event, load


def rejection_causes(con: Connection, after_batch: int = 0) -> list[tuple[str, int, str, int]]:
    """Each reason, with its count and its first file and line."""
    return con.execute(
        "select reason, count(*), arg_min(file, record_id), arg_min(line, record_id) "
        "from rejected_records where batch_id > ? group by reason order by 2 desc, 1",
        [after_batch],
    ).fetchall()


def rejected_streaks(con: Connection, seconds: float) -> list[tuple[str, int]]:
    """The streams whose last ten records or more, or only ones, were rejected, within `seconds` of the last load."""
    return con.execute(
        """
        with batches as (
            select *,
                max(loaded_batch) filter (rejected < loaded) over (partition by source) as last_good,
                max(loaded_at) over () as last_load
            from record_counts
        )
        select source, sum(rejected) from batches
        where loaded_batch > coalesce(last_good, 0)
        group by source, last_good, last_load
        having (last_good is null or sum(rejected) >= 10) and max(loaded_at) + to_seconds(?) >= last_load
        order by source
        """,
        [seconds],
    ).fetchall()


def rejected_texts(con: Connection, limit: int | None) -> list[tuple[Any, ...]]:
    """The latest rejections, oldest first, as REJECT_COLUMNS."""
    texts = " union all ".join(
        f"select record_id, coalesce(payload, bytes::varchar) as text from raw.{stream} "
        "where record_id in (select record_id from latest)"
        for stream in STREAMS
    )
    return con.execute(
        "with latest as (from rejected_records order by record_id desc limit ?) "
        f"select {', '.join(REJECT_COLUMNS[:-1])}, coalesce(text, '(its content was pruned)') "
        f"from latest left join ({texts}) using (record_id) order by record_id",
        [limit],
    ).fetchall()


def unpriced_runs(con: Connection) -> int:
    count: int = scalar(con, "select coalesce(sum(unpriced_traces), 0) from agent_performance_daily")
    return count


def unpriced_models(con: Connection) -> dict[str, list[str | None]]:
    """The models under each reason."""
    rows = con.execute("select unpriced_reason, list(model order by model) from unpriced_models group by 1")
    return dict(rows.fetchall())


def models_at_list_price(con: Connection) -> list[tuple[str, str, str, bool]]:
    """Each with its seller and its name in the catalogue, and whether any of its calls are priced in another way."""
    return con.execute(
        "select model, max(provider), max(priced_as), count(distinct (provider, priced_as, price_source)) > 1 "
        "from model_prices group by model having bool_or(price_source = 'list') order by model"
    ).fetchall()


def costs_by_model(con: Connection) -> dict[str | None, Decimal | None]:
    return dict(con.execute("select model, sum(total_cost_usd) from daily_costs group by model").fetchall())


def unread_fields(con: Connection, after_batch: int = 0) -> list[tuple[str, str | None, bool, list[str], int]]:
    """For each stream and scope: whether these are statuses or names, the commonest first, and how many have them."""
    return con.execute(
        "select source, scope, value is not null, list(coalesce(value, name) order by n desc, name, value), sum(n) "
        "from (select source, scope, name, value, sum(records) as n "
        "from unread_fields where batch_id > ? group by all) "
        "group by all order by 5 desc, 1, 2, 3 limit 10",
        [after_batch],
    ).fetchall()


def current_alerts(con: Connection, now: float, complete_until: float) -> list[dict[str, Any]]:
    """Each has a key for each dimension too. A silence counts only as far as the marts are known to be complete."""
    return records(
        con,
        """
        select * exclude (period_end, total_traces, current_until, rule_id) from alerts
        where $1 between period_start and current_until and metric <> 'silent_minutes'
        union all by name
        select * exclude (last_run_at, silent_from, rule_id), 'silent_minutes' as metric, silent_from as period_start,
            round(epoch($2 - last_run_at) / 60, 1) as observed
        from alert_deadlines where silent_from < $2
        order by all
        """,
        *(datetime.fromtimestamp(time, UTC).replace(tzinfo=None) for time in (now, complete_until)),
    )


def conditions(labels: dict[str, str]) -> tuple[str, str]:
    """For agent_runs and for agent_tool_calls: whether a row has these values of tenant_id, agent_id or dimensions."""
    of_runs = " and ".join(f"{identifier(name)} = {literal(value)}" for name, value in labels.items()) or "true"
    if labels.keys() - {"tenant_id", "agent_id"}:
        return of_runs, f"run_id in (select run_id from agent_runs where {of_runs})"
    own = (f"{name.replace('agent_id', 'agent')} = {literal(value)}" for name, value in labels.items())
    return of_runs, " and ".join(own) or "true"


def parts_of_trace(con: Connection, id_: str) -> tuple[str | None, list[int], list[int]]:
    """For a trace's id or else a run's: the trace's id, and the raw run records and exports that are of it."""

    def of(model: str, trace_id: str) -> list[int]:
        ids = con.execute(f"select distinct record_id from {model} where trace_id = ?", [trace_id]).fetchall()
        return [record for (record,) in ids]

    for trace_id in dict.fromkeys((id_, id_.lower())):
        if any(parts := (of(STAGED_RECORDS, trace_id), of(STAGED_SPANS, trace_id))):
            return trace_id, *parts
    for run_id, trace_id in con.execute(
        "select run_id, trace_id from agent_runs where run_id = try_cast($1 as bigint) and run_id::varchar = $1", [id_]
    ).fetchall():
        return parts_of_trace(con, trace_id) if trace_id else (None, [run_id], [])
    return None, [], []


def runs_of_trace(con: Connection, trace_id: str | None, record_ids: list[int]) -> list[dict[str, Any]]:
    where, value = ("trace_id", trace_id) if trace_id else ("run_id", record_ids[0])
    return records(con, f"from agent_runs where {where} = ? order by event_ts, run_id", value)


def calls_of_trace(con: Connection, trace_id: str | None) -> dict[str, dict[str, Any]]:
    """The model calls, by their span's id."""
    return {call["span_id"]: call for call in records(con, "from model_calls where trace_id = ?", trace_id)}


def payloads(con: Connection, record_ids: list[int]) -> dict[int, str]:
    where = f"record_id in ({', '.join(map(str, record_ids))}) and payload is not null"
    texts = " union all ".join(f"select record_id, payload from raw.{stream} where {where}" for stream in STREAMS)
    return dict(con.execute(texts).fetchall())


def zone(con: Connection) -> ZoneInfo:
    return ZoneInfo(scalar(con, "select reporting_timezone from settings"))


def mark_records_before(con: Connection, table: str, cutoff: datetime) -> None:
    """Makes a temporary table of the record_id of each raw record that a prune at `cutoff` removes."""
    con.execute(f"create temp table {table} as select record_id from int_record_ages where dated_at < ?", [cutoff])


def mark_content_before(con: Connection, table: str, cutoff: datetime) -> None:
    """Likewise, for records that still have content. An export goes with its oldest span."""
    still_raw = " union all ".join(f"select record_id from raw.{stream}" for stream in STREAMS)
    first = scalar(con, f"select min(record_id) from ({still_raw})") or "null"
    old = " union ".join(
        f"select record_id from {model} where record_id >= {first} "
        f"and (loaded_at < $1 or ({time} < $1 and {time} >= '2000-01-01'))"
        for model, time in ((STAGED_RECORDS, "event_ts"), (STAGED_SPANS, "started_at"))
    )
    con.execute(f"create temp table {table} as from ({still_raw}) where record_id in ({old})", [cutoff])
