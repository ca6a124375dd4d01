"""What real frameworks emitted, replayed. tests/frameworks/recording.py records it."""

import random

import pytest

import recording
import served
from support import core_cycle, dbt_succeeded, marts_of

RECORDED = {stack: recording.replay(stack) for stack in recording.STACKS}


@pytest.fixture(scope="module")
def replayed(new_site, priced_site):
    """All in one home, so that producers which count differently are shown to share one."""
    site = new_site(like=priced_site)
    site.load(*(export for recorded in RECORDED.values() for export in recorded["exports"]), stream="otlp")
    return site


@pytest.mark.parametrize("stack", RECORDED)
def test_the_marts_equal_what_was_served(replayed, stack):
    served.check(replayed, stack, RECORDED[stack])


def test_nothing_goes_unread_and_no_prompt_is_published(replayed):
    assert replayed.rows("from unread_fields") == replayed.rows("from rejected_records") == []
    assert "confidential" not in repr(replayed.everything())


@pytest.mark.usefixtures("tiny_key_files")
@pytest.mark.slow
def test_any_order_of_arrival_gives_the_same_marts_as_does_a_full_refresh(replayed, new_site, priced_site):
    site = new_site(like=priced_site)
    exports = [export for recorded in RECORDED.values() for _, export in served.spans_of(recorded["exports"])]
    random.Random(1).shuffle(exports)
    for part in range(6):
        site.drop(*exports[part::6], stream="otlp")
        core_cycle(site) if part % 2 else site.load()
        assert "confidential" not in repr(site.everything())
    site.load()
    assert marts_of(site) == marts_of(replayed)
    assert site.status()["records"] == replayed.status()["records"]
    assert dbt_succeeded(site.dbt("build", "--full-refresh"))
    assert marts_of(site) == marts_of(replayed)
