"""Random feeds in random batches give the marts of the plain-Python oracle, and of a full refresh."""

import random
from contextlib import closing
from fractions import Fraction

from hypothesis import given, settings
from hypothesis import strategies as st

from agentmart.pipeline import Pipeline
from feeds import assert_same_rows, random_record, spell
from oracle import Price, World
from support import dbt_succeeded

SAMPLE_PRICES = [
    Price("claude-sonnet", Fraction("0.003"), Fraction("0.015")),
    Price("claude-haiku", Fraction("0.0008"), Fraction("0.004")),
]


def deliver(rng, site, world, most=30):
    new = []
    for _ in range(rng.randint(1, most)):
        new.append(random_record(rng, world.records + new))
    for stream in ("agent_runs", "agent_traces"):
        records = [record for record in new if record.stream == stream]
        site.drop(*(spell(rng, record) for record in records), stream=stream)
        world.records += records


def core_cycle(site):
    """As the daemon does under load: the other marts fall behind."""
    with closing(Pipeline(site.home)) as pipeline:
        pipeline.intake.scan()
        pipeline.intake.load_batch()
        pipeline.update(core_only=True)


def check(site, world):
    for sql, expected in world.marts().items():
        assert_same_rows(site.rows(sql), expected, sql)
    assert site.status()["records"] == world.judge()[1]


@settings(max_examples=8)
@given(seed=st.integers(0, 2**32))
def test_random_batches_equal_the_oracle(new_site, seed):
    rng, site, world = random.Random(seed), new_site(), World(SAMPLE_PRICES)
    for _ in range(rng.randint(1, 6)):
        deliver(rng, site, world)
        core_cycle(site) if rng.random() < 0.6 else site.load()
    site.load()
    check(site, world)


def test_any_mix_of_cycles_and_dbt_equals_a_full_refresh_in_another_zone(site, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Kathmandu")
    rng, world = random.Random(1), World(SAMPLE_PRICES, window_minutes=7, zone="America/New_York")
    site.set_vars(window_minutes=7, reporting_timezone=world.zone)
    for step in ("load", "cycle", "dbt", "cycle", "cycle", "load"):
        deliver(rng, site, world, most=80)
        if step == "load":
            assert site.process("load").returncode == 0
        else:
            core_cycle(site)
        if step == "dbt":
            assert dbt_succeeded(site.dbt("run"))
            check(site, world)
    check(site, world)
    incremental = site.everything()
    assert dbt_succeeded(site.dbt("build", "--full-refresh"))
    assert site.everything() == incremental
