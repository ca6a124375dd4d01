"""BI clients on bi.duckdb, and exports."""

import csv
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import duckdb
import pytest

from agentmart.daemon.cycles import Cycles
from agentmart.pipeline import open_pipeline
from agentmart.publish import generations, marts, merging, slots
from agentmart.publish.generations import GRACE_SECONDS
from support import SOAK, numbered, older_client, run, steady_feed, wait_for


def python(code, *arguments, env=None):
    return subprocess.run(
        [sys.executable, "-c", code, *arguments], env=env, capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.soak
@pytest.mark.parametrize("version", ["1.5", "2.0"])
def test_held_connections_keep_seeing_whole_cycles_under_load(site, version):
    env = older_client() if version == "1.5" else None
    site.watch()
    with steady_feed(site, burst=6000):
        wait_for(site.numbers)
        client = [
            sys.executable,
            Path(__file__).with_name("bi_client.py"),
            site.home.bi,
            *(["90", "100000"] if SOAK else ["4", "0"]),
        ]
        result = subprocess.run(client, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    seen = json.loads(result.stdout)
    print(seen)
    assert seen["version"].startswith(version)
    assert seen["states"] >= 2
    assert seen["torn"] == 0
    assert " error " not in site.log.read_text()


def test_a_transaction_that_began_before_a_publish_finds_the_old_file(site):
    """So does a query's second mart, for as long as the first holds that file open."""
    site.load(run(input_tokens=0))
    site.drop(run(input_tokens=1))
    with open_pipeline(site.home) as pipeline, marts.connect(site.home) as reader:
        pipeline.update()
        pipeline.intake.scan()
        pipeline.intake.load()
        pipeline.transform(core_only=False)
        assert reader.execute("begin; select count(*) from agent_runs").fetchall() == [(1,)]
        pipeline.update()
        wait_for(lambda: site.numbers() == [0, 1])
        assert reader.execute("select sum(total_traces) from agent_performance_metrics").fetchall() == [(1,)]


@pytest.fixture
def ring(tmp_path, monkeypatch):
    """Published files of plain text, under a clock that stands still unless `now` is set."""
    files = generations.Generations(tmp_path)

    def publish(text, lead=0.2):
        files.draft.write_text(text)
        files.promote_draft(lead)

    def slot(began):
        """The link that the views choose for a query that began at this time."""
        return tmp_path / f"slots/{int(began * 1000) // slots.MILLISECONDS % slots.COUNT}.duckdb"

    ring = SimpleNamespace(now=1000.0, publish=publish, slot=slot, settle=files.settle)
    ring.seen_by = lambda *times: [slot(began).read_text() for began in times]
    clock = SimpleNamespace(time=lambda: ring.now, monotonic=time.monotonic, sleep=time.sleep)
    monkeypatch.setattr(slots, "time", clock)
    publish("first")
    yield ring
    files.settle()


def test_a_query_that_is_slow_to_start_sees_no_later_publish_than_the_next_query(ring):
    ring.publish("second")
    ring.settle()
    ring.now = 1000.5
    ring.publish("third")
    assert ring.seen_by(1000, 1000.5, 1000.8) == ["second", "second", "third"]
    ring.settle()
    assert set(ring.seen_by(*(number / 100 for number in range(2000)))) == {"third"}


def test_a_query_that_is_held_up_after_reading_its_slot_finds_the_file_of_its_time(ring):
    slot = ring.slot(1000)
    target = slot.readlink()
    ring.publish("second")
    assert (slot.parent / target).read_text() == "first"


def test_queries_see_the_new_file_while_the_writer_stands_still_for_some_seconds(ring):
    ring.publish("second")
    assert set(ring.seen_by(*(1000.3 + number / 100 for number in range(850)))) == {"second"}


@pytest.mark.parametrize("leads", [(0.9, 0.02), (0.02, 0.9), (0.02, 0.9, 0.02)])
def test_later_queries_never_see_an_earlier_publish_whatever_the_leads(ring, leads):
    ring.publish("0")
    ring.settle()
    for number, lead in enumerate(leads, 1):
        ring.publish(str(number), lead)
        seen = ring.seen_by(*(999.1 + step / 50 for step in range(150)))
        assert seen == sorted(seen)
        assert seen[-1] == str(number)


def test_the_next_writer_lets_go_of_slots_that_a_killed_one_pinned(site):
    old = (site.home.published / "current.duckdb").resolve()
    site.load(run(input_tokens=0))
    for slot in (site.home.published / "slots").iterdir():
        slot.unlink()
        slot.symlink_to(old)
    assert site.numbers() == []
    site.load()
    assert site.numbers() == [0]


def test_a_file_that_a_reader_holds_is_never_written(site):
    site.load(run(input_tokens=0))
    link = site.home.published / "current.duckdb"
    with link.open("rb") as reader:
        before = reader.read()
        for number in range(1, 4):
            time.sleep(GRACE_SECONDS)
            site.load(run(input_tokens=number))
        reader.seek(0)
        assert reader.read() == before
    assert site.numbers() == [0, 1, 2, 3]


@pytest.mark.skipif(sys.platform != "linux", reason="spares are reused on Linux only")
def test_spares_are_reused_under_new_names_unless_modified(site):
    link, seen = site.home.published / "current.duckdb", []
    for number in range(4):
        time.sleep(GRACE_SECONDS)
        site.load(run(input_tokens=number))
        os.link(link.resolve(), site.root / f"pin{number}")  # So that no new file gets this inode.
        seen.append((link.resolve().name, link.stat().st_ino))
    assert len({name for name, _ in seen}) == 4
    assert len({inode for _, inode in seen}) == 2
    for path in link.resolve().parent.iterdir():
        path.chmod(0o644)
        python("import duckdb, sys; duckdb.connect(sys.argv[1]).execute('delete from agent_runs')", path)
    time.sleep(GRACE_SECONDS)
    site.load()
    assert site.numbers() == [0, 1, 2, 3]


@pytest.mark.skipif(sys.platform != "linux", reason="spares are reused on Linux only")
def test_spares_are_merged_and_published_again(site, monkeypatch):
    monkeypatch.setattr(merging, "EVERY_RECORDS", 30_000)
    monkeypatch.setattr(generations, "GRACE_SECONDS", 0)
    with open_pipeline(site.home) as pipeline:
        cycles = Cycles(pipeline)
        pipeline.publisher.generations.wants_all_spares = False  # So that a copy caused by merging would show.
        for first in range(0, 54_000, 9000):
            (site.runs / f"{first}.jsonl").write_bytes(numbered(first, first + 9000))
            pipeline.intake.scan()
            cycles.run(pipeline.intake.load())
            pipeline.publisher.generations.settle()
    with marts.snapshot(site.home) as con:
        sizes = "select max(count) from pragma_storage_info('agent_runs') where column_name = 'source'"
        assert con.execute(sizes).fetchall()[0][0] >= 2 * 9000
    assert len(generations.Generations(site.home.published).names()) == 2
    read = "import duckdb, sys; print(duckdb.connect(sys.argv[1], read_only=True).execute(sys.argv[2]).fetchall())"
    totals = "select count(*), sum(input_tokens) from agent_runs"
    assert python(read, site.home.bi, totals, env=older_client()) == f"[(54000, {sum(range(54_000))})]\n"


@pytest.mark.skipif(sys.platform != "linux", reason="spares are reused on Linux only")
def test_a_daemon_makes_all_its_spares_at_once_and_uses_them(site, monkeypatch):
    monkeypatch.setattr(generations, "GRACE_SECONDS", 60)
    with open_pipeline(site.home) as pipeline:
        cycles, inodes = Cycles(pipeline), []
        for number in range(generations.MAX_RETIRED):
            site.drop(run(input_tokens=number))
            pipeline.intake.scan()
            cycles.run(pipeline.intake.load())
            files = [path for folder in ("gen", "spare") for path in (site.home.published / folder).iterdir()]
            inodes.append({path.stat().st_ino for path in files})
    assert len(inodes[0]) == 1 + generations.MAX_RETIRED
    assert inodes == [inodes[0]] * generations.MAX_RETIRED
    assert site.numbers() == list(range(generations.MAX_RETIRED))


def test_a_failure_in_the_background_is_raised_and_loses_nothing(site):
    site.load(run(input_tokens=0))
    site.drop(run(input_tokens=1))
    with open_pipeline(site.home) as pipeline:
        cycles = Cycles(pipeline)
        pipeline.intake.scan()
        cycles.run(pipeline.intake.load())
        pipeline.connection().execute("alter table daily_costs rename to elsewhere")
        cycles.start_others()
        with pytest.raises(duckdb.CatalogException, match="daily_costs"):
            cycles.update_all()
        pipeline.connection().execute("alter table elsewhere rename to daily_costs")
    site.load()
    assert site.value("select total_traces from daily_costs") == 2


def test_a_read_write_client_stops_nothing_and_changes_no_number(site):
    site.load(run(input_tokens=0))
    site.home.bi.chmod(0o644)
    vandal = "import duckdb, sys; c = duckdb.connect(sys.argv[1]); c.execute('drop view agent_runs'); "
    vandal += "print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", vandal, site.home.bi], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as client:
        client.stdout.readline()
        site.load(run(input_tokens=1))
        assert site.numbers() == [0, 1]
        client.kill()
    assert site.numbers() == [0, 1]


def test_bi_has_comments_and_works_from_another_mount(site, tmp_path):
    site.load(run(input_tokens=7))
    with marts.connect(site.home) as con:
        columns = con.execute("select table_name, comment from duckdb_columns() where not internal").fetchall()
    assert all(comment for _, comment in columns)
    assert "agent_runs" in dict(columns)
    mounted = site.home.data.rename(tmp_path / "it's [mounted]")
    with duckdb.connect(mounted / "bi.duckdb", read_only=True) as con:
        assert con.execute("select input_tokens from agent_runs").fetchall() == [(7,)]


def test_exports_hold_the_marts(site, tmp_path):
    site.load(run(agent='=1,"2"', input_tokens=7, tool_calls=["x"]), "oops")
    assert site.cli("export", tmp_path / "marts.duckdb").exit_code == 0
    assert site.cli("export", tmp_path / "folder", "--format", "parquet").exit_code == 0
    assert "own files" in site.cli("export", site.home.warehouse).stderr
    with duckdb.connect(tmp_path / "marts.duckdb", read_only=True) as con:
        for name, rows in site.everything().items():
            assert con.execute(f"from {name} order by all").fetchall() == rows
            assert con.execute(f"from '{tmp_path}/folder/{name}.parquet' order by all").fetchall() == rows
    assert "--format csv for a spreadsheet" in site.cli("export", tmp_path / "x.xlsx").stderr
    assert not (tmp_path / "x.xlsx").exists()
    assert site.cli("export", tmp_path / "sheets", "--format", "csv").exit_code == 0
    assert {path.stem for path in (tmp_path / "sheets").iterdir()} == set(site.column("show tables"))
    (row,) = csv.DictReader((tmp_path / "sheets/agent_runs.csv").read_text().splitlines())
    assert (row["agent_id"], row["input_tokens"], row["model"]) == ('\'=1,"2"', "7", "")
