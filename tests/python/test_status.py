"""What makes `status --check` fail."""

import os
import time

from support import numbered, run


def test_check_fails_on_a_stale_backlog(site):
    site.drop(run())
    assert site.status()["backlog"]["files"] == 1
    assert site.cli("status", "--check").exit_code == 0
    assert site.cli("status", "--check", "--stale-after", 0).exit_code == 1
    site.load()
    assert site.cli("status", "--check", "--stale-after", 0).exit_code == 0


def test_check_fails_while_a_growing_file_waits_and_after_a_failed_load(site, monkeypatch):
    (site.runs / "a.log").write_bytes(numbered(0, 1))
    site.load()
    time.sleep(1.1)
    (site.runs / "a.log").write_bytes(numbered(0, 2))
    assert site.cli("status", "--check", "--stale-after", 1).exit_code == 1
    monkeypatch.setenv("AGENTMART_MEMORY_LIMIT", "1MB")
    assert "AGENTMART_MEMORY_LIMIT" in site.cli("load").stderr
    monkeypatch.delenv("AGENTMART_MEMORY_LIMIT")
    assert site.cli("status", "--check").exit_code == 1
    site.load()
    assert site.cli("status", "--check").exit_code == 0


def test_check_fails_while_a_stream_has_only_rejections(site):
    def check_after(*records):
        site.load(*records)
        return site.cli("status", "--check")

    assert "all the latest records of agent_runs were rejected" in check_after("oops").stdout
    assert [check_after(*records).exit_code for records in (["no"], [run()], ["one"], ["more"] * 9, [run(ts=1e9)])] == [
        1,
        0,
        0,
        1,
        0,
    ]


def test_check_fails_on_a_full_disk(site, monkeypatch):
    figures = list(os.statvfs(site.root))
    monkeypatch.setattr(os, "statvfs", lambda _: os.statvfs_result([*figures[:3], 0, 0, *figures[5:]]))
    result = site.cli("status", "--check")
    assert (result.exit_code, "the disk is full" in result.stdout) == (1, True)
