"""Whatever producers do to their files, each record counts once. The records have no ids to help with that."""

import gzip
import json
import shutil
import subprocess
import time

import pytest

from agentmart.pipeline import open_pipeline
from support import SOAK, jsonl, numbered, run, wait_for

BANNERS = {
    "none": b"",
    "text": b"starting up\n",
    "a system prompt": jsonl(run(status="HEALTHCHECK", prompt="You are helpful. " * 500)),
    "three records": jsonl(*(run(status="HEALTHCHECK", step=step) for step in range(3))),
}


def test_two_workers_equal_records_both_count(site):
    files = {"w1": [0, 1, 2, 3, 9], "w2": [0, 4, 5, 6, 9], "w3": [7, 2, 8], "w4": [0], "w5": [0]}
    for name, numbers in files.items():
        (site.runs / name).write_bytes(jsonl(*(run(input_tokens=number) for number in numbers)))
        site.load()
    assert site.numbers() == sorted(number for numbers in files.values() for number in numbers)


@pytest.mark.parametrize("by_rename", [False, True])
def test_mending_a_line_adds_that_one_record(site, by_rename):
    path = site.runs / "a.jsonl"
    path.write_bytes(numbered(0, 2) + numbered(2, 3)[:-3] + b"\n" + numbered(3, 5))
    assert site.load().records["rejected"] == 1
    (path.rename if by_rename else lambda backup: shutil.copy(path, backup))(site.runs / "a.jsonl~")
    path.write_bytes(numbered(0, 5))
    assert site.load().records["loaded"] == 1
    assert site.numbers() == [0, 1, 2, 3, 4]


COPIES = {
    "in a subfolder": ("sub/other", numbered(0, 50), 50),
    "compressed": ("upload.gz", gzip.compress(numbered(0, 50)), 50),
    "its start": ("head", numbered(0, 20), 50),
    "its end, and more": ("tail", numbered(30, 60), 60),
    "with Windows line ends": ("dos", numbered(0, 50).replace(b"\n", b"\r\n"), 50),
    "as an array": ("all.json", json.dumps([run(input_tokens=n) for n in range(50)], indent=2).encode(), 50),
    "after other records": ("joined", numbered(50, 52) + numbered(0, 50), 52),
}


@pytest.mark.parametrize("case", COPIES)
def test_a_copy_adds_nothing_under_any_name(site, case):
    name, data, total = COPIES[case]
    (site.runs / "a.jsonl").write_bytes(numbered(0, 50))
    site.load()
    (site.runs / name).parent.mkdir(exist_ok=True)
    (site.runs / name).write_bytes(data)
    site.load()
    assert site.numbers() == list(range(total))


@pytest.mark.parametrize("form", ["lines", "array", "long records"])
def test_exports_that_overlap_add_only_what_is_new(site, form):
    size, padding = (4, "x" * 40_000) if form == "long records" else (2000, "")
    # Each starts inside the last, or ends inside it, as an export of the newest first does.
    for first in (10 * size, 13 * size, 7 * size):
        records = [run(input_tokens=n, prompt=padding) for n in range(first, first + 6 * size)]
        (site.runs / f"{first}").write_bytes(json.dumps(records).encode() if form == "array" else jsonl(*records))
        site.load()
    assert site.numbers() == list(range(7 * size, 19 * size))


def test_a_line_that_is_logged_on_both_sides_of_a_rotation_counts_each_time(site):
    (log := site.runs / "app.log").write_bytes(numbered(0, 5))
    site.load()
    log.rename(site.runs / "app.log.1")
    log.write_bytes(numbered(4, 8))
    site.load()
    assert site.numbers() == [0, 1, 2, 3, 4, 4, 5, 6, 7]


def test_a_second_upload_adds_nothing_once_the_first_is_gone(site):
    for name in ("monday.jsonl", "again.jsonl"):
        (site.runs / name).write_bytes(numbered(0, 2))
        site.load()
        (site.runs / name).unlink()
        site.load()
    assert site.numbers() == [0, 1]


def test_a_rewritten_list_of_the_last_records_adds_only_the_new(site):
    for end in (3, 5, 6, 10, 14):
        (site.runs / "last.json").write_text(json.dumps([run(input_tokens=n) for n in range(max(0, end - 5), end)]))
        site.load()
    assert site.numbers() == list(range(14))


def test_a_line_that_a_file_logs_twice_counts_twice_through_an_edit(site):
    for data in (numbered(0, 1) * 2 + b"oops\n", numbered(0, 1) * 3):
        (site.runs / "a.jsonl").write_bytes(data)
        site.load()
    assert site.numbers() == [0, 0, 0]


@pytest.mark.parametrize("banner", BANNERS)
def test_many_logs_that_open_alike_are_compressed(site, banner):
    logs = {site.runs / f"worker-{n}.jsonl": BANNERS[banner] + numbered(3 * n, 3 * n + 3) for n in range(80)}
    for path, data in logs.items():
        path.write_bytes(data)
    loaded = site.load().records["loaded"]
    assert loaded == sum(data.count(b"\n") for data in logs.values())
    for path, data in logs.items():
        path.with_name(f"{path.name}-20261009.gz").write_bytes(gzip.compress(data))
        path.unlink()
    assert site.load().records["loaded"] == 0
    assert site.numbers() == list(range(240))


def test_a_partly_pruned_file_is_copied_over_itself(site):
    path = site.runs / "a.jsonl"
    data = jsonl(*(run(ts=f"2026-10-{1 + n % 2 * 8:02} 11:00:00", input_tokens=n) for n in range(40)))
    path.write_bytes(data)
    site.load()
    site.cli("prune", "--before", "2026-10-05")
    for size in (0, 30, len(data) // 2 + 7, len(data)):
        path.write_bytes(data[:size])
        assert site.load().records["loaded"] == 0
    assert site.numbers() == list(range(1, 40, 2))


def test_an_edit_with_an_append_is_noticed_in_a_large_file(site):
    path = site.runs / "a.jsonl"
    path.write_bytes(numbered(0, 30_000).replace(b": 100}", b": oh!}"))
    site.load()
    with path.open("r+b") as file:
        file.write(numbered(0, 30_001))
    assert site.load().records["loaded"] == 2
    assert site.numbers() == list(range(30_001))


def test_the_daemon_notices_such_an_edit_soon_after_the_append(site):
    path = site.runs / "a.jsonl"
    path.write_bytes(numbered(0, 30_000).replace(b": 100}", b": oh!}"))
    edited = numbered(0, 30_001)
    with open_pipeline(site.home) as pipeline, path.open("r+b", buffering=0) as file:

        def load():
            pipeline.intake.scan()
            return pipeline.intake.load()

        loaded = load()
        file.write(edited)
        loaded += load()
        wait_for(lambda: loaded == 30_002 or load())
        pipeline.update()
    assert site.numbers() == list(range(30_001))


@pytest.mark.soak
@pytest.mark.skipif(not shutil.which("logrotate"), reason="logrotate is not installed")
@pytest.mark.parametrize("how", ["copytruncate", "create"])
def test_real_logrotate_beside_the_daemon(site, tmp_path, how):
    """With `create` the logs are numbered, and with `copytruncate` dated."""
    dated = "dateext\ndateformat -%Y%m%d-%s" * (how == "copytruncate")
    config = tmp_path / "logrotate.conf"
    config.write_text(f"{site.runs}/worker-?.jsonl {{\n{how}\n{dated}\nrotate 1000\ncompress\ndelaycompress\n}}\n")
    site.watch()
    written = 0
    for _ in range(60 if SOAK else 3):
        for turn in range(10):
            with (site.runs / f"worker-{turn % 2}.jsonl").open("ab") as log:
                log.write(BANNERS["a system prompt"] * (not log.tell()) + numbered(written, written + 20))
            written += 20
            time.sleep(0.1 if dated or SOAK else 0.02)  # A dated name may be used once a second.
        subprocess.run(["logrotate", "--force", "--state", tmp_path / "state", config], check=True)
    wait_for(lambda: len(set(site.numbers())) == written)
    site.load()
    assert site.numbers() == list(range(written))


def test_a_large_file_is_followed_and_its_replacement_noticed(site):
    path = site.runs / "a.jsonl"
    for start, stop in ((0, 20_000), (0, 20_010), (20_010, 45_000)):
        path.write_bytes(numbered(start, stop))
        site.load()
    assert site.numbers() == list(range(45_000))


def test_a_writer_that_keeps_its_position_after_truncation(site):
    with (site.runs / "app.log").open("wb", buffering=0) as writer:
        writer.write(numbered(0, 200))
        site.load()
        (site.runs / "app.log").write_bytes(b"")
        writer.write(numbered(200, 202))
    assert site.load().records["rejected"] == 0
    assert site.numbers() == list(range(202))


def test_an_edit_that_shortens_a_file_is_noticed(site):
    for tokens in ("n/a", 7):
        (site.runs / "a.jsonl").write_bytes(
            jsonl(*(run(event_id=n, input_tokens=tokens if n == 5 else None) for n in range(300)))
        )
        site.load()
    assert site.rows("select count(*), sum(input_tokens) from agent_runs") == [(300, 7)]
