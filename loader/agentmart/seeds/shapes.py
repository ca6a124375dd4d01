"""The columns of each seed."""

from collections.abc import Callable
from dataclasses import dataclass

from agentmart.seeds import cells

Row = dict[str, str | None]


@dataclass(frozen=True)
class Shape:
    columns: dict[str, Callable[[str], str]]
    required: tuple[str, ...]  # Columns that the file must have.
    filled: tuple[str, ...]  # Columns that each row must fill.
    key: tuple[str, ...]  # No two rows may agree in all of these.
    check: Callable[[list[tuple[int, Row]]], list[tuple[int, str]]] = lambda rows: []
    own_columns_are_keys: bool = False
    last_row_wins: bool = False  # Then a repeated key is no mistake.


def _check_tiers(rows: list[tuple[int, Row]]) -> list[tuple[int, str]]:
    based = {row["model"] for _, row in rows if not row["above_input_tokens"]}
    message = "this is a long-context tier, but the model has no row with an empty above_input_tokens"
    return [(line, message) for line, row in rows if row["model"] not in based]


def _check_rates(rows: list[tuple[int, Row]]) -> list[tuple[int, str]]:
    mistakes = []
    for line, row in rows:
        if row["metric"] == "error_rate" and float(row["threshold"] or 0) > 1:
            mistakes.append((line, "an error rate's threshold is a share from 0 to 1, or a percentage such as 5%"))
        elif row["metric"] != "error_rate" and isinstance(row["threshold"], cells.Share):
            mistakes.append((line, f"the threshold of {row['metric']} is an amount, and not a percentage"))
    return mistakes


def _check_limits(rows: list[tuple[int, Row]]) -> list[tuple[int, str]]:
    """A row whose limit went unread would change every cost."""
    known = SHAPES["price_adjustments"].columns
    return [
        (line, f"{column} is not one of {', '.join(known)}. If it is only a remark, start its name with note")
        for line, row in rows
        for column, cell in row.items()
        if cell
        and column not in known
        and not column.startswith(("note", "comment", "reason", "remark", "description"))
    ]


_METRICS = (
    *("error_rate", "p95_latency", "window_cost", "window_tokens"),
    *("daily_budget", "monthly_budget", "silent_minutes"),
)
_PRICES = ("input_price_per_1k", "output_price_per_1k")

SHAPES = {
    "dim_models": Shape(
        columns={
            "model": str.lower,
            "provider": cells.text,
            **dict.fromkeys(_PRICES, cells.amount),
            "valid_from": cells.day,
            "cache_read_price_per_1k": cells.amount,
            "cache_write_price_per_1k": cells.amount,
            "cache_write_1h_price_per_1k": cells.amount,
            # A tier above 0 tokens is the base row.
            "above_input_tokens": lambda cell: cells.count(cell).lstrip("0"),
        },
        required=("model", "provider", *_PRICES),
        filled=("model", *_PRICES),
        key=("model", "valid_from", "above_input_tokens"),
        check=_check_tiers,
    ),
    "price_adjustments": Shape(
        columns={
            "multiplier": cells.multiplier,
            "provider": cells.any_or(str.lower),
            "model": cells.any_or(str.lower),
            "tenant_id": cells.any_or(cells.text),
            "service_tier": cells.any_or(str.lower),
            "valid_from": cells.day,
        },
        required=("multiplier",),
        filled=("multiplier",),
        key=("provider", "model", "tenant_id", "service_tier", "valid_from"),
        check=_check_limits,
        last_row_wins=True,
    ),
    "agent_definitions": Shape(
        columns=dict.fromkeys(("agent_id", "agent_name", "tenant_id"), cells.text),
        required=("agent_id", "agent_name"),
        filled=("agent_id",),
        key=("agent_id", "tenant_id"),
    ),
    "alert_rules": Shape(
        columns={
            "rule": cells.text,
            "metric": cells.one_of(*_METRICS),
            "threshold": cells.threshold,
            "tenant_id": cells.text,
            "agent_id": cells.text,
            "min_runs": cells.count,
        },
        required=("metric", "threshold"),
        filled=("metric", "threshold"),
        key=("rule", "metric", "tenant_id", "agent_id", "threshold"),
        check=_check_rates,
        own_columns_are_keys=True,  # They may be dimensions.
    ),
}
