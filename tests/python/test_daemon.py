"""`watch` as a real process, beside dbt, cron, signals and a full disk."""

import itertools
import json
import random
import resource
import signal
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

from agentmart.daemon import loop
from support import PRICE_HEADER, SOAK, dbt_succeeded, free_port, jsonl, numbered, run, steady_feed, wait_for


@pytest.mark.parametrize("options", [(), ("--poll",), ("--interval", "0.5")], ids=str)
def test_files_reach_the_marts_with_no_further_command(site, tmp_path, options):
    (site.runs / "while-down.jsonl").write_bytes(numbered(0, 2))
    daemon = site.watch(*options)
    wait_for(lambda: site.numbers() == [0, 1])
    (tmp_path / "folder/deeper").mkdir(parents=True)
    (tmp_path / "folder/deeper/a.jsonl").write_bytes(numbered(2, 3))
    (tmp_path / "folder").rename(site.runs / "folder")
    wait_for(lambda: site.numbers() == [0, 1, 2])
    with (site.runs / "folder/deeper/a.jsonl").open("ab") as file:
        file.write(numbered(3, 4) + b"oops\n")
    wait_for(lambda: site.numbers() == [0, 1, 2, 3])
    daemon.send_signal(signal.SIGTERM)
    assert daemon.wait(30) == 0
    assert site.value("select count(*) from rejected_records") == 1


def test_events_alone_bring_a_moved_folder_and_an_appended_line(site, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "RESCAN_SECONDS", 3600)
    daemon = loop.Daemon(site.home, loop.Options(max_delay=0))
    (tmp_path / "folder/deeper").mkdir(parents=True)
    (tmp_path / "folder/deeper/a.jsonl").write_bytes(numbered(0, 1))
    with ThreadPoolExecutor() as pool:
        running = pool.submit(daemon.run)
        try:
            wait_for(lambda: daemon.cycles)
            (tmp_path / "folder").rename(site.runs / "folder")
            wait_for(lambda: site.numbers() == [0])
            with (site.runs / "folder/deeper/a.jsonl").open("ab") as file:
                file.write(numbered(1, 2))
            wait_for(lambda: site.numbers() == [0, 1])
        finally:
            daemon.stop()
    running.result()


def test_a_few_records_wait_for_more_and_none_is_left_behind(site):
    def append(data):
        with (site.runs / "a.log").open("ab") as file:
            file.write(data)

    def has(count):
        return wait_for(lambda: site.numbers() == list(range(count)), seconds=20)

    daemon = site.watch("--max-delay", "600")
    append(numbered(0, 1))
    has(1)  # After a quiet spell.
    for start, enough in ((1, numbered(2, 51)), (51, jsonl(run(input_tokens=52, prompt="x" * 2**20)))):
        append(numbered(start, start + 1))
        time.sleep(1)
        assert len(site.numbers()) == start
        append(enough)
        has(start + 1 + enough.count(b"\n"))
    append(numbered(53, 54))
    time.sleep(0.5)
    daemon.terminate()
    assert daemon.wait(30) == 0
    assert site.value("select sum(total_traces) from daily_costs") == 54


def test_a_steady_trickle_does_not_keep_loaded_files_from_being_deleted(site):
    old = site.drop(run())
    site.watch("--poll", "--max-delay", "2", "--after-load", "delete", "--quiet-for", "1")
    with (site.runs / "a.log").open("ab", buffering=0) as file:
        for number in itertools.takewhile(lambda _: old.exists(), range(100)):
            file.write(numbered(number, number + 1))
            time.sleep(0.2)
    assert not old.exists()


@pytest.mark.slow
def test_status_metrics_logs_cron_and_a_second_daemon(site, tmp_path):
    port = free_port()
    site.seed("alert_rules", "rule,metric,threshold,agent_id", "Any failure,error rate,0%,*")
    site.watch("--log-format", "json", "--metrics-port", str(port))
    second = site.process("watch")
    assert second.returncode == 1
    assert "already running" in second.stderr

    site.drop(run(input_tokens=0, ts=time.time(), status="ERROR"), "oops")
    wait_for(lambda: "rejected: the record is not valid JSON" in site.log.read_text())
    assert any(json.loads(line).get("kept") == 1 for line in site.log.read_text().splitlines())
    (tmp_path / "cron.jsonl").write_bytes(numbered(1, 3))
    assert site.process("load", "--stream", "agent_runs", tmp_path / "cron.jsonl").returncode == 0
    site.drop(run(input_tokens=3))
    wait_for(lambda: site.status()["records"]["kept"] == 4)
    assert site.numbers() == [0, 1, 2, 3]
    assert site.status()["daemon"] == "running"
    assert site.cli("status", "--check").exit_code == 0
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://127.0.0.1:{port}/metrics") as response:
        metrics = response.read().decode()
    assert 'agentmart_records{outcome="kept"} 4.0' in metrics
    assert (
        'agentmart_alert{agent_id="a",environment="",metric="error_rate",rule="Any failure",tenant_id=""} 1.0'
        in metrics
    )
    assert (
        "alert Any failure: error_rate is 100.0%, over the limit of 0.0%, for a of all tenants"
        in site.cli("status").stdout
    )


@pytest.mark.slow
def test_a_users_model_follows_the_daemon_and_is_withheld_when_it_fails(site):
    (site.root / "models/mine.sql").write_text(
        "{{ config(materialized='table', meta={'publish': true}) }} "
        "select sum(if(input_tokens = 13, error('unlucky'), input_tokens)) as n from {{ ref('agent_runs') }}"
    )
    site.drop(run(input_tokens=1))
    site.watch()
    wait_for(lambda: "mine" in site.column("show tables") and site.value("from mine") == 1)
    site.drop(run(input_tokens=2))
    wait_for(lambda: site.value("from mine") == 3)
    site.drop(run(input_tokens=13))
    wait_for(lambda: "mine is withheld" in " ".join(site.status()["attention"]))
    assert (site.value("from mine"), site.numbers()) == (3, [1, 2, 13])


def test_a_broken_seed_is_named_and_its_repair_reprices(site):
    site.watch()
    site.seed("dim_models", PRICE_HEADER, "m,p,free,1")
    site.drop(run(model="m", input_tokens=1000))
    wait_for(lambda: not site.status()["ok"] and site.numbers())
    assert "dim_models.csv line 2" in site.log.read_text()
    site.seed("dim_models", PRICE_HEADER, "m,p,2,1")
    wait_for(lambda: site.value("select cost_usd from agent_runs") == 2 and site.status()["ok"])


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="limits another process, which needs Linux")
def test_a_full_disk_is_named_and_nothing_is_lost(site):
    daemon = site.watch()
    (site.runs / "a.jsonl").write_bytes(numbered(0, 10))
    wait_for(site.numbers)
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (20_000, resource.RLIM_INFINITY))
    (site.runs / "b.jsonl").write_bytes(numbered(10, 5000))
    wait_for(lambda: site.status()["daemon"] == "failing")
    assert "the disk is full" in site.status()["attention"][0]
    assert site.cli("status", "--check").exit_code == 1
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    wait_for(lambda: site.status()["ok"] and site.numbers() == list(range(5000)))


@pytest.mark.soak
def test_kill_9_at_random_moments_loses_and_doubles_nothing(site):
    rng = random.Random(9)
    with steady_feed(site) as written:
        for kill in range(200 if SOAK else 5):
            if SOAK and kill % 20 == 10:  # So that some kills land in a rebuild through dbt.
                site.seed("alert_rules", "metric,threshold", f"daily_budget,{kill}")
            daemon = site.watch()
            time.sleep(rng.uniform(0, 7 if SOAK and kill % 20 in (10, 11) else 1))
            assert daemon.poll() is None
            daemon.kill()
            daemon.wait()
            numbers = site.numbers()
            assert numbers == list(range(len(numbers)))
    site.load()
    assert site.numbers() == list(range(written()))
    assert site.value("select sum(total_traces) from agent_performance_metrics") == written()
    assert " error " not in site.log.read_text()


@pytest.mark.soak
@pytest.mark.slow
def test_dbt_builds_wait_their_turn_under_load(site):
    site.watch()
    with steady_feed(site) as written:
        for number in range(20 if SOAK else 1):
            assert dbt_succeeded(site.dbt("build", *["--full-refresh"] * (number % 2 == 0)))
    wait_for(lambda: site.numbers() == list(range(written())))
    assert " error " not in site.log.read_text()
