"""Each stack's real packages, run against the stand-in provider. `make test-frameworks` runs these."""

import pytest

import recording
import served


@pytest.mark.parametrize("stack", recording.STACKS)
def test_the_marts_equal_what_was_served(priced_site, new_site, stack):
    site, recorded = new_site(like=priced_site), recording.run(stack)
    site.load(*recorded["exports"], stream="otlp")
    served.check(site, stack, recorded)
    assert site.rows("from unread_fields") == site.rows("from rejected_records") == []
    assert "confidential" not in repr(site.everything())
