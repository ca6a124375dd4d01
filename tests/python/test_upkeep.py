"""prune, forget, backup and the storage format."""

import os
import random
import shutil

import duckdb

from agentmart.home import Home
from support import Site, event, numbered, run, wait_for


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file() and not path.is_symlink())


def test_prune_cuts_at_local_midnight_gives_space_back_and_stays_pruned(site):
    rng = random.Random(1)
    site.set_vars(reporting_timezone="America/New_York")
    old = site.drop(
        *(run(ts="2026-10-01 12:00:00", input_tokens=0, prompt=rng.randbytes(5000).hex()) for _ in range(3000)),
        run(ts="2026-10-09 03:59:59", input_tokens=1, event_id="e", trace_id="t"),
        run(ts="2026-10-09 04:00:00", input_tokens=2),
        # Neither copy may start to count when the record that stands has gone.
        run(ts="2026-10-09 05:00:00", input_tokens=1, event_id="e"),
    )
    site.load(event(trace_id="t", tokens_input=4), stream="agent_traces")
    before = size_of(site.home.data)
    assert "Would remove 3,003 records" in site.cli("prune", "--before", "2026-10-09", "--dry-run").stdout
    assert len(site.numbers()) == 3002
    assert "in the future" in site.cli("prune", "--before", "2099-01-01").stderr

    assert "Removed 3,003 records" in site.cli("prune", "--before", "2026-10-09").stdout
    assert size_of(site.home.data) < before - 3000 * 5000
    old.rename(old.with_name("renamed.jsonl"))
    site.load(run(ts="2026-10-09 03:59:00", input_tokens=5))
    assert site.numbers() == [2]
    assert site.status()["records"] == {"loaded": 2, "kept": 1, "filtered": 1, "duplicates": 0, "rejected": 0}


def test_forget_undoes_a_file_and_lets_its_duplicates_stand(site):
    mistake = site.drop(run(event_id="e", input_tokens=4), run(input_tokens=2), "oops")
    site.load(run(event_id="e", input_tokens=3))
    assert site.numbers() == [2, 4]
    assert "Forgot 3 records" in site.cli("forget", mistake).stdout
    site.load()
    assert site.numbers() == [3]
    assert site.status()["records"]["loaded"] == 1
    assert "Nothing was loaded" in site.cli("forget", mistake).stderr
    os.utime(mistake)
    site.load()
    assert site.numbers() == [2, 4]


def test_a_backup_beside_the_daemon_restores(site, tmp_path):
    daemon = site.watch()
    (site.runs / "a.jsonl").write_bytes(numbered(0, 3))
    wait_for(site.numbers)
    assert site.cli("backup", tmp_path / "backup").exit_code == 0
    assert "already exists" in site.cli("backup", tmp_path / "backup").stderr
    (site.runs / "gone.jsonl").write_bytes(numbered(3, 5))
    wait_for(lambda: len(site.numbers()) == 5)
    daemon.terminate()
    daemon.wait()

    shutil.copy(tmp_path / "backup/data/warehouse.duckdb", site.home.warehouse)
    (site.runs / "gone.jsonl").unlink()
    site.load(run(input_tokens=9))
    assert site.numbers() == [0, 1, 2, 9]

    elsewhere = Site(Home.at(tmp_path / "backup"))
    shutil.copytree(site.home.inbox, elsewhere.home.inbox)
    elsewhere.load()
    assert elsewhere.numbers() == [0, 1, 2, 9]


def test_a_newer_storage_format_is_refused(site):
    with duckdb.connect(site.home.warehouse) as con:
        con.execute("update state.format set version = version + 1")
    for command in ("load", "status", "watch"):
        result = site.process(command)
        assert result.returncode == 1
        assert "Upgrade agentmart" in result.stderr
