"""prune, forget, backup and the storage format."""

import errno
import gzip
import os
import random
import shutil
import subprocess
import sys

import duckdb
import pytest

from agentmart.home import Home
from agentmart.ingest import inbox, repeats
from agentmart.pipeline import open_pipeline
from agentmart.publish.publisher import Publisher
from support import Site, event, files_holding, numbered, run, wait_for


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file() and not path.is_symlink())


@pytest.mark.slow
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


def test_forget_takes_what_the_file_holds_now_and_it_stays_forgotten(site):
    log, rotated = site.runs / "app.log", [site.runs / f"app.log.{n}" for n in (1, 2, 3)]

    def rotate():
        for source, target in reversed(list(zip([log, *rotated], rotated, strict=False))):
            if source.exists():
                source.rename(target)

    for first in (0, 2, 4):
        rotate()
        log.write_bytes(numbered(first, first + 2))
        if first < 4:  # The last rotation is one that no load has seen.
            site.load()
    assert "Forgot 2 records" in site.cli("forget", log).stdout
    assert site.numbers() == [0, 1, 2, 3]
    with log.open("ab") as file:
        file.write(numbered(6, 7))
    rotate()
    site.load()
    (site.runs / "old.gz").write_bytes(gzip.compress(rotated[0].read_bytes()))
    rotated[0].unlink()
    rotated[2].unlink()
    site.load()
    assert site.numbers() == [0, 1, 2, 3, 6]
    assert "Forgot 2 records" in site.cli("forget", rotated[2]).stdout
    assert site.numbers() == [2, 3, 6]


def test_forget_takes_all_that_a_folder_has_held(site, tmp_path):
    (tmp_path / "logs").mkdir()
    with open_pipeline(site.home) as pipeline:
        for first in (1, 3):
            (tmp_path / "logs/a.jsonl").write_bytes(numbered(first, first + 2))
            pipeline.intake.offer_named(list(inbox.walk("agent_runs", str(tmp_path / "logs"))))
            pipeline.intake.load()
    site.load(run(input_tokens=0))
    assert "Forgot 4 records" in site.cli("forget", tmp_path / "logs").stdout
    assert site.numbers() == [0]


def test_a_prune_that_is_cut_short_says_so_and_the_next_load_finishes_it(site, monkeypatch):
    site.load(run(ts="2026-10-01 12:00:00", trace_id="an-old-trace-id"), run(input_tokens=1))
    assert files_holding(site.home.data, "an-old-trace-id")

    def fill_disk(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(repeats, "remember", fill_disk)
        assert "Nothing was pruned: the disk is full" in site.cli("prune", "--before", "2026-10-09").stderr
    with monkeypatch.context() as patch:
        patch.setattr(Publisher, "publish", fill_disk)
        assert "pruned for good, but may still be" in site.cli("prune", "--before", "2026-10-09").stderr
    assert len(site.numbers()) == 2
    (site.home.data / "private/warehouse.new").write_bytes(b"A kill leaves half a copy: an-old-trace-id")
    site.load()
    assert site.numbers() == [1]
    assert files_holding(site.home.data, "an-old-trace-id") == []


def test_the_next_writer_clears_a_killed_backup(site, tmp_path):
    site.load(run())
    killed = "import os, shutil; shutil.copytree = lambda *_, **__: os._exit(9); import agentmart.__main__"
    subprocess.run([sys.executable, "-c", killed, "--home", site.root, "backup", tmp_path / "copies/monday"])
    assert list((tmp_path / "copies").rglob("warehouse.duckdb"))
    site.load()
    assert os.listdir(tmp_path / "copies") == []


def test_bi_follows_a_warehouse_from_another_copy_of_the_home(site, new_site):
    site.load(run(input_tokens=0))
    other = new_site(like=site)
    for number in (1, 2):
        site.load(run(input_tokens=number))
    for number in (11, 12, 13):
        other.load(run(input_tokens=number))
    shutil.rmtree(site.home.inbox)
    shutil.copy(other.home.warehouse, site.home.warehouse)
    assert "Restore that folder and the warehouse from the same backup" in site.cli("load").stderr
    shutil.copytree(other.home.raw, site.home.raw, dirs_exist_ok=True)
    site.load()
    assert site.numbers() == [0, 11, 12, 13]
    site.load(run(input_tokens=14))
    assert site.numbers() == [0, 11, 12, 13, 14]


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
