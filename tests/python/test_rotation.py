"""Whatever producers do to their files, each record counts once. The records have no ids to help with that."""

import gzip
import shutil

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from agentmart.ingest import intake
from agentmart.pipeline import Pipeline, open_pipeline
from support import SOAK, jsonl, numbered, run


@pytest.mark.soak
def test_random_writes_rotations_truncations_and_restarts(new_site):
    class Producer(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.site = new_site()
            self.log = self.site.runs / "app.log"
            self.log.touch()
            self.pipeline = Pipeline(self.site.home)
            self.written = self.rotations = 0
            self.rest = b""  # The part of a line that is still to be written.

        @rule(count=st.integers(1, 4), cut=st.integers(0, 30))
        def write(self, count, cut):
            data = self.rest + numbered(self.written, self.written + count)
            self.written += count
            self.append(data[: len(data) - cut])
            self.rest = data[len(data) - cut :]

        def append(self, data):
            with self.log.open("ab") as file:
                file.write(data)

        def finish_line(self):
            self.append(self.rest)
            self.rest = b""

        def next_name(self):
            self.finish_line()
            self.rotations += 1
            return self.log.with_name(f"app.log.{self.rotations}")

        @rule(size=st.sampled_from([1, 10**6]))
        def load_one_batch(self, size):
            self.pipeline.intake.scan()
            self.pipeline.intake.load(batch_rows=size)

        def drain(self):
            self.pipeline.intake.scan()
            while self.pipeline.intake.has_work:
                self.pipeline.intake.load()

        @rule()
        def restart(self):
            self.pipeline.close()
            self.pipeline = Pipeline(self.site.home)

        @rule()
        def rotate_by_rename(self):
            self.log.rename(self.next_name())
            self.log.touch()

        @rule(seen_half_copied=st.booleans(), seen_copied=st.booleans())
        def rotate_by_copy_and_truncate(self, seen_half_copied, seen_copied):
            copy, data = self.next_name(), self.log.read_bytes()
            for part, is_seen in ((data[: len(data) // 2], seen_half_copied), (data, seen_copied)):
                copy.write_bytes(part)
                if is_seen:
                    self.drain()
            self.log.write_bytes(b"")

        def rotated(self):
            return sorted(self.site.runs.rglob("app.log.*[0-9]"))

        @precondition(lambda self: self.rotated())
        @rule(seen_together=st.booleans())
        def compress(self, seen_together):
            path = self.rotated()[0]
            path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
            if seen_together:
                self.drain()
            path.unlink()

        @precondition(lambda self: self.rotated())
        @rule()
        def move_by_copy_and_delete(self):
            path, folder = self.rotated()[-1], self.site.runs / self.next_name().suffix[1:]
            folder.mkdir()
            shutil.copy(path, folder)
            path.unlink()

        @rule(in_place=st.booleans())
        def replace_once_loaded(self, in_place):
            self.finish_line()
            self.drain()
            if not in_place:
                self.log.unlink()
            self.log.write_bytes(numbered(self.written, self.written + 2))
            self.written += 2

        def teardown(self):
            self.finish_line()
            self.pipeline.close()
            self.site.load()
            assert self.site.numbers() == list(range(self.written))
            assert self.site.status()["records"]["loaded"] == self.written

    run_state_machine_as_test(Producer, settings=settings(max_examples=300 if SOAK else 15, stateful_step_count=30))


def test_files_with_the_same_first_line_are_told_apart(site):
    for name, rest in (
        ("app.log", numbered(1, 4)),
        ("app.log.1", numbered(4, 5)),
        ("app.log", numbered(5, 8)),
    ):
        (site.runs / name).write_bytes(numbered(0, 1) + rest)
        site.load()
    assert site.numbers() == [0, 0, *range(8)]


def test_a_second_delivery_of_the_same_bytes_is_loaded(site):
    for name in ("monday.jsonl", "again.jsonl"):
        (site.runs / name).write_bytes(numbered(0, 1))
        site.load()
    assert site.numbers() == [0, 0]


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
