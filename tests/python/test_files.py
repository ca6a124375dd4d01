"""Files in the forms that producers write them."""

import gzip
import json
import os
import re
import sys

import pyarrow as pa
import pytest

from support import jsonl, numbered, run

THREE = [run(input_tokens=number, note="é ] } ,") for number in range(3)]
FORMS = {
    "lines.jsonl": jsonl(*THREE),
    "no-suffix": jsonl(*THREE).rstrip(),
    "windows.json": b"\xef\xbb\xbf\r\n" + jsonl(*THREE).replace(b"\n", b"\r\n \t\r\n\r\n"),
    "old-mac.json": jsonl(*THREE).replace(b"\n", b"\r"),
    "no-line-ends.json": jsonl(*THREE).replace(b"\n", b""),
    "array.json": json.dumps(THREE).encode(),
    "pretty-array.json": json.dumps(THREE, indent=2, ensure_ascii=False).encode(),
    "row-a-line.json": b"[\n" + jsonl(*THREE).replace(b"\n", b",\n")[:-2] + b"\n]\n",
    "documents.json": "\n".join(json.dumps(record, indent=2) for record in THREE).encode(),
    "sub/folder/members.jsonl.gz": gzip.compress(jsonl(*THREE[:2])) + gzip.compress(jsonl(THREE[2])),
    "array.json.zst": pa.compress(json.dumps(THREE).encode(), "zstd", asbytes=True),
    "it's [odd] *\udcff.log": jsonl(*THREE),
}


@pytest.mark.parametrize("name", FORMS, ids=ascii)
def test_every_form_gives_the_same_records_once(site, name):
    (site.runs / name).parent.mkdir(parents=True, exist_ok=True)
    (site.runs / name).write_bytes(FORMS[name])
    summary = site.load()
    assert (summary.records["loaded"], summary.pending, summary.problems) == (3, [], [])
    os.utime(site.runs / name)
    site.load()
    assert site.numbers() == [0, 1, 2]
    assert (site.runs / name).read_bytes() == FORMS[name]


def test_unfinished_and_hidden_files_are_left(site):
    (site.runs / ".sync").mkdir()
    for name in (".hidden", "a.tmp", "a.part", "a.partial", ".sync/a.jsonl"):
        (site.runs / name).write_bytes(numbered(0, 1))
    os.mkfifo(site.runs / "pipe")
    (site.runs / "loop").symlink_to(site.runs)
    assert site.load().records["loaded"] == 0


def test_a_last_line_is_pending_until_it_is_whole(site):
    text = numbered(0, 2) + b"{broken\n"
    cut = text.index(b"\n") + 20
    with (site.runs / "a.jsonl").open("ab", buffering=0) as file:
        file.write(text[:cut])
        site.load()
        assert site.numbers() == [0]
        assert "a.jsonl ends in 19 bytes" in site.status()["pending"][0]
        file.write(text[cut : text.index(b"\n{broken")])
        assert site.load().pending == []
        assert site.numbers() == [0, 1]
        file.write(b"\n{broken\n")
    site.load()
    assert site.numbers() == [0, 1]
    assert site.column("select line from rejected_records") == [3]


def test_an_array_loads_as_it_grows_and_a_bad_element_spares_the_rest(site):
    text = json.dumps(THREE, indent=1).replace('"input_tokens": 1', '"input_tokens": oops')
    (site.runs / "a.json").write_text(text[:-20])
    assert site.load().pending
    (site.runs / "a.json").write_text(text)
    site.load()
    assert site.numbers() == [0, 2]
    assert site.column("select line from rejected_records") == [8]


@pytest.mark.parametrize("indent", [None, 2])
def test_an_element_with_no_closing_brace_spares_the_rest(site, indent):
    text = json.dumps([run(input_tokens=number) for number in range(4)], indent=indent)
    (site.runs / "a.json").write_text(re.sub(r"(: 1\s*)}", r"\1", text))
    assert site.load().records["rejected"] == 1
    assert site.numbers() == [0, 2, 3]


@pytest.mark.parametrize(
    "broken", ['{"a": "no end}', '{"a": [1, 2}', '{"a": 1}}', "{'a': 1}", "oops", '{"a": {"b": 1}']
)
def test_a_broken_element_of_a_one_line_array_spares_the_rest(site, broken):
    (site.runs / "a.json").write_text(json.dumps([THREE[0], "here", *THREE[1:]]).replace('"here"', broken))
    summary = site.load()
    assert (site.numbers(), summary.pending) == ([0, 1, 2], [])
    assert summary.records["rejected"]


@pytest.mark.parametrize("cut", [1, 5, 9, 30, 43, -2])
def test_a_record_glued_to_a_crashed_writers_fragment_is_kept(site, cut):
    (site.runs / "a.jsonl").write_bytes(numbered(0, 1) + numbered(9, 10)[:cut])
    assert site.load().pending
    with (site.runs / "a.jsonl").open("ab") as file:
        file.write(numbered(1, 3))
    assert site.load().records["rejected"] == 1
    assert site.numbers() == [0, 1, 2]


@pytest.mark.parametrize("suffix", [".received", ".kafka"])
def test_glued_records_are_kept_from_a_request_or_a_message_too(site, suffix):
    lines = numbered(0, 1) + numbered(9, 10)[:9] + numbered(1, 3).replace(b"\n", b"", 1)
    (site.runs / "received").mkdir(exist_ok=True)
    (site.runs / f"received/1.a{suffix}").write_bytes(lines)
    assert site.load().records["rejected"] == 1
    assert site.numbers() == [0, 1, 2]


def test_bytes_that_can_never_become_a_record_are_not_pending(site):
    (site.runs / "a.jsonl").write_bytes(numbered(0, 1) + b"Killed")
    (site.runs / "b.gz").write_bytes(gzip.compress(numbered(1, 3)[:-9]))
    summary = site.load()
    assert (summary.records["rejected"], summary.pending) == (2, [])


def test_a_broken_first_line_does_not_make_a_document(site):
    site.load('{"ts": "2026-10-09 11:00:00",', THREE[0] | {"prompt": "x" * 100_000}, *THREE[1:])
    site.load("[INFO] starting", run(input_tokens=3))
    assert site.numbers() == [0, 1, 2, 3]


def test_records_keep_their_lines_across_blocks(site):
    padded = [run(input_tokens=number, prompt="x" * 3000) for number in range(3000)]
    site.drop(*padded, "oops")
    (site.runs / "array.json").write_text(json.dumps([*(record | {"agent": "b"} for record in padded), 5], indent=0))
    site.load()
    assert site.numbers() == sorted([*range(3000)] * 2)
    assert site.column("select line from rejected_records order by 1") == [3001, 2 + 6 * 3000]


def test_another_encoding_is_named(site):
    (site.runs / "wide.jsonl").write_bytes(numbered(0, 1).decode().encode("utf-16"))
    (site.runs / "latin.jsonl").write_bytes(numbered(1, 2) + '{"agent": "é"}\n'.encode("latin-1"))
    result = site.cli("load")
    assert result.exit_code == 1
    assert "wide.jsonl: it is UTF-16" in result.stderr
    assert "not UTF-8 text; save the file as UTF-8 (first at inbox/agent_runs/latin.jsonl line 2)" in result.stderr
    assert site.numbers() == [1]


def test_a_file_in_the_wrong_folder_is_named_and_loads_once_moved(site):
    stray = site.home.inbox / "runs.jsonl"
    stray.write_bytes(numbered(0, 2))
    assert "inbox/runs.jsonl: it is in no stream's folder" in site.cli("load").stderr
    wrong = stray.rename(site.home.inbox / "agent_traces/runs.jsonl")
    assert "move the file to inbox/agent_runs/" in site.cli("load").stderr
    wrong.rename(site.runs / "runs.jsonl")
    assert site.cli("load").exit_code == 0
    assert site.numbers() == [0, 1]


PACKED = gzip.compress(numbered(10, 2000))
BROKEN = {
    "half written": (PACKED[: len(PACKED) // 2], "corrupt or half written"),
    "bad checksum": (PACKED[:-8] + b"\0\0\0\0" + PACKED[-4:], "corrupt or half written"),
    "not gzip": (b"\x00\x01 garbage", "corrupt or half written"),
    "bomb": (gzip.compress(b"\n" * (16 << 20)) * 64, "gzip bomb"),
}


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_archive_loads_nothing_until_it_is_mended(site, case):
    (site.runs / "a.gz").write_bytes(BROKEN[case][0])
    (site.runs / "b.jsonl").write_bytes(numbered(0, 10))
    for _ in range(2):
        result = site.cli("load")
        assert result.exit_code == 1
        assert BROKEN[case][1] in result.stderr
    assert site.numbers() == list(range(10))
    (site.runs / "a.gz").write_bytes(PACKED)
    assert site.cli("load").exit_code == 0
    assert site.numbers() == list(range(2000))


def test_an_over_long_record_is_refused_and_spares_its_neighbours(site):
    site.load(run(input_tokens=0), json.dumps(run(prompt="x" * (64 << 20))), run(input_tokens=1), "oops")
    assert site.numbers() == [0, 1]
    assert site.rows("select line, reason like '%over 64 MiB%' from rejected_records order by 1") == [
        (2, True),
        (4, False),
    ]


def test_named_files_load_once_and_strict_fails_on_a_rejection(site, tmp_path):
    (tmp_path / "a.jsonl").write_bytes(numbered(0, 2) + b"oops\n")
    assert site.cli("load", "--strict", "--stream", "agent_runs", tmp_path).exit_code == 1
    assert site.cli("load", "--strict", "--stream", "agent_runs", tmp_path / "a.jsonl").exit_code == 0
    assert site.numbers() == [0, 1]
    assert "is not a file" in site.cli("load", "--stream", "agent_runs", tmp_path / "none").stderr
    assert "--stream" in site.cli("load", tmp_path).stderr


@pytest.mark.parametrize("action", ["archive", "delete"])
def test_only_wholly_loaded_quiet_files_are_tidied(site, action):
    (site.runs / "whole").write_bytes(numbered(0, 1))
    (site.runs / "cut").write_bytes(numbered(1, 3)[:-9])
    site.cli("load", "--after-load", action)
    assert sorted(os.listdir(site.runs)) == ["cut", "whole"]
    site.cli("load", "--after-load", action, "--quiet-for", 0)
    assert os.listdir(site.runs) == ["cut"]
    assert (site.root / "archive/agent_runs/whole").exists() == (action == "archive")
    assert site.numbers() == [0, 1]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells whether a file is open")
def test_a_file_that_a_producer_holds_open_is_not_deleted(site):
    with (site.runs / "a.jsonl").open("ab", buffering=0) as producer:
        for number in range(2):
            producer.write(numbered(number, number + 1))
            site.cli("load", "--after-load", "delete", "--quiet-for", 0)
    assert site.numbers() == [0, 1]
    site.cli("load", "--after-load", "delete", "--quiet-for", 0)
    assert os.listdir(site.runs) == []
