"""Random feeds in random batches give the marts of the plain-Python oracle, and of a full refresh."""

import random
from dataclasses import astuple
from datetime import date
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentmart.daemon import cycles
from agentmart.pipeline import open_pipeline
from agentmart.publish import marts
from feeds import MODELS, assert_same_rows, random_record, spell
from oracle import Price, World
from support import NO_TESTS, SOAK, core_cycle, dbt_succeeded

SAMPLE_PRICES = [
    Price("claude-sonnet", Fraction("0.003"), Fraction("0.015"), None, Fraction("0.0003"), Fraction("0.00375")),
    Price("claude-haiku", Fraction("0.0008"), Fraction("0.004"), None, Fraction("0.00008"), Fraction("0.001")),
]


def deliver(rng, site, world, most=30):
    new = []
    for _ in range(rng.randint(1, most)):
        new.append(random_record(rng, world.records + new))
    for stream in ("agent_runs", "agent_traces"):
        records = [record for record in new if record.stream == stream]
        site.drop(*(spell(rng, record) for record in records), stream=stream)
        world.records += records


def lines(rows):
    return [",".join("" if v is None else str(float(v) if isinstance(v, Fraction) else v) for v in r) for r in rows]


def edit_prices(rng, site, world):
    def rate():
        return Fraction(rng.randrange(1, 500), 100_000)

    world.prices = [
        Price(model, rate(), rate(), day, rng.choice([None, rate()]), rng.choice([None, rate()]))
        for model in MODELS[:3]
        for day in rng.sample([None, date(2026, 11, 1), date(2026, 11, 2)], 2)
    ]
    header = "model,input_price_per_1k,output_price_per_1k,valid_from,cache_read_price_per_1k,cache_write_price_per_1k"
    site.seed("dim_models", f"{header},provider", *lines(map(astuple, world.prices)))


def edit_seeds(rng, site, world):
    edit_prices(rng, site, world)
    world.rules = [
        (metric, threshold, rng.choice([None, "*", "acme"]), rng.choice([None, "*", "a"]), min_runs)
        for metric, threshold in (("daily_budget", 0.02), ("error_rate", 0.3), ("p95_latency", 3000.5))
        for min_runs in [rng.randint(1, 3)]
    ]
    site.seed("alert_rules", "metric,threshold,tenant_id,agent_id,min_runs", *lines(world.rules))


def check(site, world):
    for mart, (columns, expected) in world.marts().items():
        assert_same_rows(site.rows(f"select {columns} from {mart}"), expected, mart)
    assert site.status()["records"] == world.judge()[1]


@pytest.mark.usefixtures("tiny_key_files")
@pytest.mark.soak
@settings(max_examples=150 if SOAK else 4, derandomize=not SOAK)
@given(seed=st.integers(0, 2**32))
def test_random_batches_equal_the_oracle(new_site, seed):
    rng, site, world = random.Random(seed), new_site(), World(SAMPLE_PRICES)
    for _ in range(rng.randint(1, 6)):
        deliver(rng, site, world)
        if rng.random() < 0.3:
            edit_prices(rng, site, world)
        core_cycle(site) if rng.random() < 0.6 else site.load()
    site.load()
    check(site, world)


@pytest.mark.usefixtures("tiny_key_files")
@pytest.mark.slow
def test_cycles_that_overlap_with_other_work_and_reopen_the_warehouse_equal_the_oracle(site, monkeypatch):
    monkeypatch.setattr(cycles, "HEAVY_RECORDS", 12)
    monkeypatch.setattr(cycles, "LIGHT_RECORDS", 6)
    monkeypatch.setattr(cycles, "REOPEN_ROWS", 30)
    rng, world = random.Random(2), World(SAMPLE_PRICES)
    with open_pipeline(site.home) as pipeline:
        daemon, connections = cycles.Cycles(pipeline), set()
        for number in range(22):
            deliver(rng, site, world)
            pipeline.intake.scan()
            records = pipeline.intake.load()
            daemon.start_others() if number % 4 else daemon.worker.wait()
            daemon.run(records)
            connections.add(pipeline.connection())
            with marts.snapshot(site.home) as con:
                totals = "(select count(*) from agent_runs), coalesce(sum(total_traces), 0)"
                ((runs, in_windows),) = con.execute(f"select {totals} from agent_performance_metrics").fetchall()
            assert runs == in_windows
        daemon.update_all()
    assert len(connections) >= 3
    check(site, world)


@pytest.mark.slow
def test_any_mix_of_cycles_dbt_and_seed_edits_equals_a_full_refresh_in_another_zone(site, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Kathmandu")
    rng, world = random.Random(1), World(SAMPLE_PRICES, window_minutes=7, zone="America/New_York")
    site.set_vars(window_minutes=7, reporting_timezone=world.zone)
    for step in ("edit", "cycle", "load", "cycle", "edit", "dbt", "cycle", "reprice", "cycle", "load"):
        if step == "edit":
            edit_seeds(rng, site, world)
        elif step == "reprice":
            edit_prices(rng, site, world)
        elif step == "dbt":
            assert dbt_succeeded(site.dbt_process("build", *NO_TESTS))
        else:
            deliver(rng, site, world, most=80)
            core_cycle(site) if step == "cycle" else site.process("load").check_returncode()
        if step in ("load", "dbt"):
            check(site, world)
    assert site.value("select count(distinct metric) from alerts") == 3
    incremental = site.everything()
    assert dbt_succeeded(site.dbt("build", "--full-refresh"))
    assert site.everything() == incremental
