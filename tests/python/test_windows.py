from datetime import UTC, datetime

from support import run


def windows(site):
    return site.rows(
        "select minute(window_start), total_traces, is_closed from agent_performance_metrics order by window_start"
    )


def test_the_watermark_closes_a_window_and_a_late_record_corrects_it(site):
    site.load(run(ts="2026-10-09 11:00:00"), run(ts="2026-10-09 11:05:29.999"))
    assert windows(site) == [(0, 1, False), (5, 1, False)]
    site.load(run(ts="2026-10-09 11:20:00", status="HEALTHCHECK"))
    assert windows(site) == [(0, 1, False), (5, 1, False)]
    site.load(run(ts="2026-10-09 11:05:30"))
    assert windows(site) == [(0, 1, True), (5, 2, False)]
    site.load(run(ts="2026-10-09 11:04:59"))
    assert windows(site) == [(0, 2, True), (5, 2, False)]


def test_a_clock_set_in_the_future_closes_no_window_early(site):
    site.load(run(ts=datetime.now(UTC).isoformat()), run(ts="2090-01-01 00:00:00"))
    assert [is_closed for _, _, is_closed in windows(site)] == [False, False]
