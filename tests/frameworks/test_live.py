"""Each stack's real packages, run against the stand-in provider and our receiver. `make test-frameworks` runs these."""

import pytest

import recording
import served


@pytest.mark.parametrize("stack", recording.STACKS)
def test_the_marts_equal_what_was_served(priced_site, new_site, stack):
    site = new_site(like=priced_site)
    daemon = site.receive()
    try:
        recorded = recording.run(stack, f"http://127.0.0.1:{site.port}")
    finally:
        daemon.terminate()
        daemon.wait()
    site.load()
    assert recorded["exports"] == []
    served.check(site, stack, recorded)
    assert site.rows("from unread_fields") == site.rows("from rejected_records") == []
    assert "confidential" not in repr(site.everything())
