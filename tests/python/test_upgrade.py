"""A home that a released version made opens whole."""

import os
import shutil
import subprocess
import sys
import tarfile

import pytest

from agentmart.home import Home
from agentmart.pipeline import open_pipeline
from spans import agent, chat, export, span
from support import PRICE_HEADER, REPO, Site, dbt_succeeded, event, files_holding, numbered, run

# The commit that released each storage format.
RELEASES = {"format 1": "3789396"}


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.slow
def test_a_released_home_opens_whole(tmp_path, release):
    archive = subprocess.run(["git", "archive", "-o", tmp_path / "old.tar", RELEASES[release]], cwd=REPO)
    if archive.returncode and not os.environ.get("CI"):
        pytest.skip("this copy of the project has no history")
    with tarfile.open(tmp_path / "old.tar") as tar:
        tar.extractall(tmp_path / "old", filter="data")
    site = Site(Home.at(tmp_path / "home"))

    def released(*arguments):
        command = [sys.executable, "-m", "agentmart", "--home", site.root, *arguments]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": str(tmp_path / "old/loader")}, check=True)

    (site.root / "models").mkdir(parents=True)
    (site.root / "models/mine.sql").write_text(
        "{{ config(materialized='table', meta={'publish': true}) }} select count(*) as n from {{ ref('agent_runs') }}"
    )
    site.home.seeds.mkdir()
    site.seed("dim_models", PRICE_HEADER, "m,p,1,2")
    site.runs.mkdir(parents=True)
    for stream in ("agent_traces", "otlp"):
        (site.home.inbox / stream).mkdir()
    (site.runs / "growing.log").write_bytes(numbered(1, 4))
    priced = run(event_id="e", model="m", input_tokens=1000, tool_calls=["x"], prompt="an old prompt")
    gone = site.drop(priced, priced, run(status="EVAL"), "oops")
    site.drop(event(cost_usd=1, session_id="s"), stream="agent_traces")
    site.drop(export(span(1, None, agent("traced")), span(2, 1, chat(500, "m"))), stream="otlp")
    (site.runs / "long.log").write_bytes(numbered(1000, 5000))
    released("init")
    released("load")
    gone_text = gone.read_bytes()
    gone.unlink()
    columns = {mart: set(site.column(f"describe {mart}")) for mart in site.column("show tables")}
    assert "reasoning_tokens" not in columns["agent_runs"]

    def figures():
        return {
            mart: site.rows(f"select {', '.join(sorted(some))} from {mart} order by all")
            for mart, some in columns.items()
        }

    before = figures()
    assert "Run `agentmart load`" in site.cli("status").stdout
    assert site.load().problems == []
    assert figures() == before
    with open_pipeline(site.home) as pipeline:
        tables = {name for (name,) in pipeline.connection().execute("show tables").fetchall()}
    assert tables & {"agent_runs", "stg_agent_runs", "int_run_models"} == {"agent_runs"}
    assert {path.parent for path in files_holding(site.home.data, "an old prompt")} == {site.home.raw}
    assert site.home.inbox.stat().st_mode & 0o077 == 0

    (site.runs / "growing.log").write_bytes(numbered(1, 5))
    assert site.load(priced | {"note": "sent again"}).records == {
        "loaded": 2,
        "kept": 1,
        "filtered": 0,
        "duplicates": 1,
        "rejected": 0,
    }
    shutil.copy(site.runs / "growing.log", site.runs / "backup")
    (site.runs / "sent-again").write_bytes(gone_text)
    assert site.load().records["loaded"] == 0
    assert dbt_succeeded(site.dbt("build"))
    assert site.value("from mine") == before["mine"][0][0] + 1
    (site.runs / "overlapping.log").write_bytes(numbered(3000, 9000))
    assert site.load().records["loaded"] == 4000
    assert "Forgot 4 records" in site.cli("forget", gone).stdout
