"""The files that narrow the search for duplicates. They must never hide one."""

import shutil

import pytest

from agentmart.pipeline import open_pipeline
from agentmart.storage import warehouse
from agentmart.transform import keys
from spans import agent, export, span
from support import event, run

pytestmark = pytest.mark.usefixtures("tiny_key_files")


def history(site, *names):
    for name in names:
        site.load(run(event_id=name, trace_id=name * 32))


def duplicates(site):
    return site.status()["records"]["duplicates"]


def test_a_search_starts_at_the_first_batch_with_a_match(site, monkeypatch):
    history(site, *"abc")
    answers, first_match = [], keys.KeyIndex.first_match
    monkeypatch.setattr(keys.KeyIndex, "first_match", lambda *args: answers.append(first_match(*args)) or answers[-1])
    history(site, "d", "b")
    site.load(event(trace_id="c" * 32), stream="agent_traces")
    site.load(export(span(1, attributes=agent("a"), trace=int("a" * 32, 16))), stream="otlp")
    assert answers == [4, 2, 3, 1]
    assert duplicates(site) == 3


def test_files_merge_and_keep_every_key(site, monkeypatch):
    monkeypatch.setattr(keys, "FILE_KEYS", 8)
    history(site, *"abcde")
    assert len(list((site.home.data / "private/keys").iterdir())) == 2
    site.load(*(run(event_id=name, trace_id=name * 32) for name in "ea"))
    assert duplicates(site) == 2


@pytest.mark.parametrize("left", [None, 0, 135], ids=["deleted", "empty", "cut short"])
def test_lost_files_are_made_again(site, left):
    history(site, *"ab")
    for path in (site.home.data / "private/keys").iterdir():
        path.unlink() if left is None else path.write_bytes(path.read_bytes()[:left])
    history(site, *"ab")
    assert duplicates(site) == 2


def test_a_forgotten_files_keys_go_with_it(site):
    history(site, "a")
    assert list((site.home.data / "private/keys").iterdir())
    assert site.cli("forget", site.runs).exit_code == 0
    assert not list((site.home.data / "private/keys").iterdir())


def test_a_warehouse_restored_from_a_twin_does_not_use_these_files(site, new_site):
    twin = new_site()
    history(site, *"ab")
    history(twin, *"cd")
    shutil.copy(twin.home.warehouse, site.home.warehouse)
    shutil.copytree(twin.home.raw, site.home.raw, dirs_exist_ok=True)
    shutil.rmtree(site.runs)
    shutil.rmtree(site.home.published)
    site.runs.mkdir()
    site.load(run(event_id="c", trace_id="c" * 32, note="sent again"))
    assert duplicates(site) == 1


@pytest.mark.slow
def test_a_lost_list_of_key_files_and_an_unknown_plan_are_made_again(site):
    history(site, *"ab")
    with open_pipeline(site.home) as pipeline:
        pipeline.connection().execute("drop table state.key_files")
        pipeline.connection().execute("update state.plan set plan = json_merge_patch(plan, '{\"layout\": null}')")
    shutil.rmtree(warehouse.private_folder(site.home) / "keys")
    history(site, "a")
    assert (site.value("select count(*) from agent_runs"), duplicates(site)) == (2, 1)
