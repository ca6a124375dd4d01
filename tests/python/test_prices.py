"""Cost faults that users report against other tools, each with its right value."""

from datetime import date
from decimal import Decimal

import pytest

from spans import agent, chat, export, span
from support import PRICE_HEADER, core_cycle, dbt_succeeded, run

PRICES = [
    f"{PRICE_HEADER},valid_from,cache_read_price_per_1k,cache_write_price_per_1k,above_input_tokens",
    "big,acme,0.003,0.015,,0.0003,0.00375",
    "big,acme,0.006,0.03,,,,200000",
    "big-20240101,acme,0.005,0.015",
    "eu.big,cloud,0.0033,0.0165",
    "plain,acme,0.001,0.002",
    "dated,acme,0.001,0,2026-01-01",
    "dated,acme,0.002,0,2026-10-09",
]
CASES = {
    "cached tokens are part of the input": (run(model="big", input_tokens=1000, cache_read_tokens=800), "0.00084"),
    "cache writes": (run(model="big", input_tokens=1000, cache_write_tokens=800), "0.0036"),
    "cached tokens beyond the input are additional": (
        run(model="big", input_tokens=100, cache_read_tokens=800),
        "0.00054",
    ),
    "cache writes kept for an hour, with no rate of their own": (
        run(model="big", input_tokens=1000, cache_write_tokens=800, cache_write_1h_tokens=300),
        "0.0036",
    ),
    "no cache price means the input price": (run(model="plain", input_tokens=1000, cache_read_tokens=800), "0.001"),
    "a mini is not its namesake": (run(model="big-mini", input_tokens=1000), None),
    "a date is dropped": (run(model="big-20250929", input_tokens=1000), "0.003"),
    "a dashed date is dropped": (run(model="big-2024-12-17", input_tokens=1000), "0.003"),
    "latest is dropped": (run(model="BIG-latest", input_tokens=1000), "0.003"),
    "the full dated name wins": (run(model="big-20240101", input_tokens=1000), "0.005"),
    "a regional name keeps its surcharge": (run(model="eu.big", input_tokens=1000), "0.0033"),
    "a regional prefix is not stripped": (run(model="us.big", input_tokens=1000), None),
    "an unknown model is not free": (run(model="unknown", input_tokens=1000), None),
    "no token counts": (run(model="big"), None),
    "one token count": (run(model="big", output_tokens=1000), "0.015"),
    "a reported cost wins": (run(model="big", input_tokens=1000, cost_usd=7), "7"),
    "a reported 0 gives way to a price": (run(model="big", input_tokens=1000, cost_usd=0), "0.003"),
    "a reported 0 stands without one": (run(model="unknown", input_tokens=1000, cost_usd=0), "0"),
    "a run takes the base tier": (run(model="big", input_tokens=300_000), "0.9"),
    "before the first price": (run(model="dated", input_tokens=1000, ts="2025-12-31 23:59:59"), None),
    "the last moment of a price": (run(model="dated", input_tokens=1000, ts="2026-10-09T01:59:59+02:00"), "0.001"),
    "the first moment of the next": (run(model="dated", input_tokens=1000, ts="2026-10-09 00:00:00"), "0.002"),
}


@pytest.fixture(scope="module")
def priced(new_site):
    """The prices come after the runs, so every case also shows that history is repriced."""
    site = new_site()
    site.load(*(record | {"session_id": case} for case, (record, _) in CASES.items()))
    site.seed("dim_models", *PRICES)
    site.load()
    return site


@pytest.mark.parametrize("case", CASES)
def test_cost(priced, case):
    expected = CASES[case][1]
    assert dict(priced.rows("select session_id, cost_usd from agent_runs"))[case] == (expected and Decimal(expected))


def test_load_and_status_count_unpriced_runs_and_name_the_fix(priced):
    message = f"{sum(cost is None for _, cost in CASES.values())} runs unpriced. The catalogue has no price"
    assert message in priced.cli("load").stderr
    assert message in priced.cli("status").stdout


@pytest.mark.slow
def test_additional_cache_tokens_and_days_across_daylight_saving(site):
    site.seed("dim_models", *PRICES)
    site.set_vars(cache_tokens_are_additional=True, reporting_timezone="America/New_York")
    # 1 November 2026 has 25 hours in New York: from 04:00 to 05:00 UTC.
    times = ["2026-11-01 03:59:59", "2026-11-01 04:00:00", "2026-11-02 04:59:59", "2026-11-02 05:00:00"]
    site.load(*(run(ts=ts, model="big", input_tokens=1000, cache_read_tokens=800) for ts in times))
    cost, saved = Decimal("0.00324"), Decimal("0.00216")
    assert site.rows("select cost_date, total_cost_usd, cache_savings_usd from daily_costs order by 1") == [
        (date(2026, 10, 31), cost, saved),
        (date(2026, 11, 1), 2 * cost, 2 * saved),
        (date(2026, 11, 2), cost, saved),
    ]


@pytest.mark.slow
def test_a_price_edit_hides_no_earlier_correction_from_the_marts_that_lag(site):
    record = run(event_id="e", model="claude-sonnet", input_tokens=1)
    site.load(record)
    site.load(export(span(2, 1, agent("helper", {"session.id": "own"})), span(3, 2, chat(1000))), stream="otlp")
    site.drop(record | {"input_tokens": 1000})
    site.drop(export(span(1, None, agent("caller", {"session.id": "outer"}))), stream="otlp")
    core_cycle(site)
    site.seed("dim_models", PRICE_HEADER, "claude-sonnet,anthropic,2,0")
    assert dbt_succeeded(site.dbt("run"))
    assert site.rows("select sum(kept), sum(duplicates) from record_counts where source = 'agent_runs'") == [(1, 1)]
    assert site.rows("select session_id, total_cost_usd from agent_sessions") == [("outer", 2)]


@pytest.mark.slow
def test_price_edits_pass_over_rejected_records(site):
    site.load('{"no": "time"}')
    site.load(run(cost_usd=1))
    site.seed("price_adjustments", "multiplier", "2")
    site.load()
    assert site.value("select cost_usd from agent_runs") == 2
    assert dbt_succeeded(site.dbt("test", "--select", "int_changes", "int_windows"))
