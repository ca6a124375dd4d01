"""The questions that the loader asks of the models. Apart from the report's, this is where Python names them.

Each works on the warehouse, and those on marts alone on a published file too.
"""

from datetime import date, datetime
from decimal import Decimal
from typing import Any

from agentmart.home import STREAMS
from agentmart.storage.sql import Connection, records, scalar

OUTCOMES = ("loaded", "kept", "filtered", "duplicates", "rejected")
REJECT_COLUMNS = ["source", "file", "line", "reason", "loaded_at", "text"]


def record_counts(con: Connection, after_batch: int = 0) -> dict[str, int]:
    totals = ", ".join(f"coalesce(sum({name}), 0) as {name}" for name in OUTCOMES)
    return records(con, f"select {totals} from record_counts where loaded_batch > ?", after_batch)[0]


def last_counted_batch(con: Connection) -> int:
    batch: int = scalar(con, "select coalesce(max(loaded_batch), 0) from record_counts")
    return batch


def last_times(con: Connection, where: str = "true") -> tuple[datetime | None, datetime | None]:
    """The time of the last run, and of the last batch. A run dated far ahead of its load has a wrong clock."""
    is_credible = "event_ts <= loaded_at + interval 15 minutes"
    last_run = f"select event_ts from agent_runs where {where} and {is_credible} order by event_ts desc limit 1"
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
        f"select {', '.join(REJECT_COLUMNS)} from latest join ({texts}) using (record_id) order by record_id",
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


def current_alerts(con: Connection) -> list[dict[str, Any]]:
    """Each has a key for each dimension too."""
    return records(
        con,
        "select * exclude (period_end, total_traces, current_until, rule_id) "
        "replace (strftime(period_start, '%Y-%m-%dT%H:%M:%SZ') as period_start) "
        "from alerts where now()::timestamp between alerts.period_start and current_until order by all",
    )


def midnight(con: Connection, day: date) -> datetime:
    """When a day starts in the reporting time zone, in UTC."""
    time: datetime = scalar(con, "select timezone(reporting_timezone, ?::timestamp)::timestamp from settings", day)
    return time


def mark_records_before(con: Connection, table: str, cutoff: datetime) -> None:
    """Makes a temporary table of the record_id of each raw record that a prune at `cutoff` removes."""
    con.execute(f"create temp table {table} as select record_id from int_record_ages where dated_at < ?", [cutoff])
