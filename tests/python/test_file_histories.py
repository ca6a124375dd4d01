"""Random histories of an inbox, against a model that knows which records exist. The records have no ids."""

import gzip
import shutil
from datetime import date
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from agentmart.maintenance import erasure, retention
from agentmart.pipeline import Pipeline
from support import SOAK, jsonl, run

WORKERS = st.integers(0, 2)
PICK = st.integers(0, 50)
BANNERS = [b"", b"starting up\n", jsonl(run(status="HEALTHCHECK", prompt="You are helpful. " * 400))]


def is_old(number):
    return number % 5 == 0


def line(number):
    return jsonl(run(ts="2026-10-01 11:00:00" if is_old(number) else "2026-10-09 11:00:00", input_tokens=number))


def text_of(path):
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


class Inbox(RuleBasedStateMachine):
    def __init__(self, site):
        super().__init__()
        self.site, self.removals_left = site, 3 if SOAK else 1
        self.pipeline = Pipeline(site.home)
        self.written, self.names = 0, count(1)
        self.rests = {}  # For each log, the part of a line that is still to be written.
        self.broken, self.forgotten, self.is_pruned = set(), set(), False

    @initialize(banner=st.sampled_from(BANNERS), alike=st.sampled_from([0, 20]))
    def start(self, banner, alike):
        self.banner = banner
        for _ in range(alike):
            self.new_name().write_bytes(banner + self.new_lines(2))

    def new_lines(self, number):
        self.written += number
        return b"".join(map(line, range(self.written - number, self.written)))

    def new_name(self, folder=""):
        (self.site.runs / folder).mkdir(exist_ok=True)
        return self.site.runs / folder / f"old-{next(self.names):03}"

    def append(self, log, data):
        with log.open("ab") as file:
            file.write(data)

    def log(self, worker):
        """The worker's log, with at least two whole records: fewer would not prove that a copy is one."""
        path = self.site.runs / f"worker-{worker}.jsonl"
        is_new = not path.exists() or not path.stat().st_size
        self.append(path, self.banner + self.new_lines(2) if is_new else self.rests.pop(path, b""))
        return path

    def closed(self):
        return sorted(path for path in self.site.runs.rglob("old-*") if path.is_file())

    def pick(self, place):
        paths = self.closed()
        return paths[place % len(paths)]

    def drain(self):
        self.pipeline.intake.scan()
        while self.pipeline.intake.has_work:
            self.pipeline.intake.load()

    def copy_slowly(self, data, target, seen_half, seen_whole):
        # Cut inside a record, as a copy's blocks are.
        for part, is_seen in ((data[: len(data) // 2].rstrip(b"}\n"), seen_half), (data, seen_whole)):
            target.write_bytes(part)
            if is_seen:
                self.drain()

    @rule(worker=WORKERS, records=st.integers(1, 4), cut=st.integers(0, 30))
    def write(self, worker, records, cut):
        log = self.log(worker)
        data = self.new_lines(records)
        self.append(log, data[: len(data) - cut])
        self.rests[log] = data[len(data) - cut :]

    @rule(worker=WORKERS)
    def write_a_broken_line(self, worker):
        log = self.log(worker)
        self.broken.add(self.written)
        self.append(log, self.new_lines(1).replace(b'"a"', b"'a'"))

    @rule(size=st.sampled_from([1, 10**6]))
    def load_one_batch(self, size):
        self.pipeline.intake.scan()
        self.pipeline.intake.load(batch_rows=size)

    @rule()
    def restart(self):
        self.pipeline.close()
        self.pipeline = Pipeline(self.site.home)

    @rule(worker=WORKERS)
    def rotate_by_rename(self, worker):
        self.log(worker).rename(self.new_name())

    @rule(worker=WORKERS, seen_half=st.booleans(), seen_whole=st.booleans())
    def rotate_by_copy_and_truncate(self, worker, seen_half, seen_whole):
        log = self.log(worker)
        self.copy_slowly(log.read_bytes(), self.new_name(), seen_half, seen_whole)
        log.write_bytes(b"")

    @rule(worker=WORKERS, folder=st.sampled_from(["", "backups"]))
    def back_up_a_log(self, worker, folder):
        shutil.copy(self.log(worker), self.new_name(folder))

    @precondition(lambda self: self.closed())
    @rule(place=PICK, seen_together=st.booleans())
    def compress(self, place, seen_together):
        path = self.pick(place)
        self.new_name().with_suffix(".gz").write_bytes(gzip.compress(text_of(path)))
        if seen_together:
            self.drain()
        path.unlink()

    @precondition(lambda self: self.closed())
    @rule(place=PICK, is_moved=st.booleans())
    def copy_to_a_subfolder(self, place, is_moved):
        path = self.pick(place)
        shutil.copy(path, self.new_name("sub").with_suffix(path.suffix))
        if is_moved:
            path.unlink()

    @rule(worker=WORKERS, seen_half=st.booleans())
    def copy_over_itself(self, worker, seen_half):
        if not self.holds_forgotten(log := self.log(worker)):
            self.copy_slowly(log.read_bytes(), log, seen_half, False)

    @rule(worker=WORKERS, leaves_backup=st.booleans(), appends=st.booleans())
    def mend_in_an_editor(self, worker, leaves_backup, appends):
        if self.holds_forgotten(log := self.log(worker)):
            return
        self.drain()
        text = log.read_bytes().replace(b"'a'", b'"a"')
        self.broken -= self.numbers_in(text)
        if leaves_backup:
            log.rename(self.new_name())
        log.write_bytes(text + self.new_lines(appends))
        if text.count(b"\n") < 10:  # Under another name, so few equal records could be another worker's.
            self.drain()

    @rule(worker=WORKERS, in_place=st.booleans())
    def replace_once_loaded(self, worker, in_place):
        log = self.log(worker)
        self.drain()
        if not in_place:
            log.unlink()
        log.write_bytes(self.banner + self.new_lines(2))

    @precondition(lambda self: self.closed())
    @rule(place=PICK)
    def delete_once_loaded(self, place):
        self.drain()
        self.pick(place).unlink()

    @precondition(lambda self: self.removals_left and self.written)
    @rule()
    def prune(self):
        self.remove(lambda: retention.prune(self.site.home, date(2026, 10, 5)))
        self.is_pruned = True

    @precondition(lambda self: self.removals_left and self.closed())
    @rule(place=PICK)
    def forget(self, place):
        path = self.pick(place)
        numbers = self.numbers_in(text_of(path)) - self.forgotten
        if any(not (self.is_pruned and is_old(number)) for number in numbers):
            self.remove(lambda: erasure.forget(self.site.home, path))
            self.forgotten |= numbers

    def remove(self, how):
        self.removals_left -= 1
        self.pipeline.close()
        how()
        self.pipeline = Pipeline(self.site.home)

    def numbers_in(self, text):
        return {number for number in range(self.written) if line(number) in text}

    def holds_forgotten(self, path):
        """An edit would have such a file loaded again."""
        return self.numbers_in(path.read_bytes()) & self.forgotten

    def teardown(self):
        for log, rest in self.rests.items():
            self.append(log, rest)
        self.pipeline.close()
        self.site.load()
        kept = (n for n in range(self.written) if not (self.is_pruned and is_old(n)))
        assert self.site.numbers() == sorted(set(kept) - self.broken - self.forgotten)


@pytest.mark.soak
def test_random_histories_count_each_record_once(new_site):
    examples = settings(max_examples=300 if SOAK else 5, stateful_step_count=30, derandomize=not SOAK)
    run_state_machine_as_test(lambda: Inbox(new_site()), settings=examples)
