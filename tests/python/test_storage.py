"""The raw files, the order of commits, and the warehouse's cache."""

import os
import shutil

import duckdb
import pytest

from agentmart.home import Home
from agentmart.ingest import intake
from agentmart.pipeline import open_pipeline
from agentmart.storage import warehouse
from support import Site, numbered, run


def test_no_batch_commits_after_one_that_failed(site, monkeypatch):
    (site.runs / "a.log").write_bytes(numbered(0, 60_000))
    append, calls = intake.append, []

    def fail_once(*arguments):
        calls.append(arguments)
        if len(calls) == 2:
            raise OSError("no space")
        append(*arguments)

    monkeypatch.setattr(intake, "append", fail_once)
    with open_pipeline(site.home) as pipeline:
        pipeline.intake.scan()
        with pytest.raises(OSError, match="no space"):
            pipeline.intake.load(60_000, batch_rows=1)
    assert len(calls) == 2
    site.load()
    assert site.numbers() == list(range(60_000))


def test_the_small_files_of_many_cycles_are_merged_and_a_moved_home_finds_them(site, tmp_path):
    with open_pipeline(site.home) as pipeline:
        for number in range(70):
            site.drop(run(input_tokens=number))
            pipeline.intake.scan()
            pipeline.intake.load()
    assert len(os.listdir(site.home.raw)) < 20
    moved = Site(Home.at(shutil.move(site.root, tmp_path / "it's [moved]")))
    moved.load()
    assert moved.numbers() == list(range(70))


def test_shrinking_the_cache_frees_memory_and_keeps_the_rows_and_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(warehouse, "KEPT_CACHE", "8MB")
    state = "select sum(memory_usage_bytes), current_setting('memory_limit') from duckdb_memory()"
    with duckdb.connect(tmp_path / "a.duckdb", config=warehouse.config()) as con:
        con.execute("create table t as select range as n, hash(range) as noise from range(3000000); checkpoint")
        con.execute("select max(noise + 0.5) from t").fetchall()
        before, limit = con.execute(state).fetchone()
        warehouse.shrink_cache(con)
        after, limit_after = con.execute(state).fetchone()
        assert (after <= 8e6 < before, limit_after) == (True, limit)
        assert con.execute("select sum(n) from t").fetchone() == (2_999_999 * 1_500_000,)
