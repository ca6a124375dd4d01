import pytest

from support import event, run

# The records in order of arrival, and how many are kept, duplicate and rejected.
CASES = {
    "same event_id": ([run(event_id="e"), run(event_id="e")], (1, 1, 0)),
    "same values, other spellings": (
        [
            run(event_id="e", input_tokens=12, status="ok", note=1),
            run(event_id="e", input_tokens="12", status="OK ", ts="2026-10-09T13:00:00+02:00", tool_calls=[]),
        ],
        (1, 1, 0),
    ),
    "a conflict": (
        [run(event_id="e"), run(event_id="e", latency_ms=1), run(event_id="e", latency_ms=1)],
        (1, 0, 2),
    ),
    "a fuller copy": ([run(event_id="e", output_tokens=n) for n in (1, 9, 5, 9)], (1, 3, 0)),
    "two streams, two tenants": ([run(trace_id="t", tenant_id="x"), event(trace_id="t")], (2, 0, 0)),
    "another tenant or status": (
        [run(event_id="e"), run(event_id="e", tenant_id="x"), run(event_id="e", status="X")],
        (3, 0, 0),
    ),
    "another action": ([event(event_id="e", action="failed"), event(event_id="e")], (2, 0, 0)),
    "an event_id in two streams": (
        [run(event_id="e", tenant_id="t", status="completed"), event(event_id="e")],
        (2, 0, 0),
    ),
    "a rejected record claims no key": (
        [run(event_id="e", input_tokens="n/a"), run(event_id="e")],
        (1, 0, 1),
    ),
    "only a trace_id": (
        [run(trace_id="t"), run(trace_id="t"), run(trace_id="t", tool_calls=["x"]), run(trace_id="t", success=False)],
        (3, 1, 0),
    ),
    "an empty event_id falls back to the trace": ([run(event_id="", trace_id="t")] * 2, (1, 1, 0)),
    "empty ids are no ids": ([run(event_id="", trace_id="")] * 2, (2, 0, 0)),
    "no ids": ([run(), run()], (2, 0, 0)),
    "two streams": ([run(trace_id="t"), event(trace_id="t"), run(trace_id="t", latency_ms=1)], (2, 1, 0)),
    "two streams, two agents": ([run(trace_id="t"), event(trace_id="t", agent_id="b")], (2, 0, 0)),
    "a filtered record reports no run": ([run(trace_id="t", status="EVAL"), event(trace_id="t")], (1, 0, 0)),
}


@pytest.mark.usefixtures("tiny_key_files")
@pytest.mark.parametrize("batches", ["one", "several"])
@pytest.mark.parametrize("case", CASES)
def test_duplicates_count_once(site, case, batches):
    records, expected = CASES[case]
    for record in records:
        site.drop(record, stream="agent_traces" if "action" in record else "agent_runs")
        if batches == "several":
            site.load()
    site.load()
    counts = site.status()["records"]
    assert (counts["kept"], counts["duplicates"], counts["rejected"]) == expected


def test_the_first_copy_stands_and_the_conflict_shows(site):
    site.drop(run(event_id="e", latency_ms=1), run(event_id="e", latency_ms=2))
    site.load(run(event_id="e", latency_ms=3))
    assert site.column("select latency_ms from agent_runs") == [1]
    assert site.rows("select file[-8:], line, contains(reason, 'event_id') from rejected_records order by 1") == [
        ("01.jsonl", 2, True),
        ("02.jsonl", 1, True),
    ]


@pytest.mark.usefixtures("tiny_key_files")
def test_a_fuller_copy_takes_the_place_of_the_first_in_every_mart(site):
    site.load(run(event_id="e", ts="2026-10-08 11:00:00", session_id="draft", output_tokens=1, tool_calls=["x"]))
    site.load(run(event_id="other", agent="b", output_tokens=2))
    site.load(run(event_id="e", output_tokens=500))
    assert site.rows("select day(cost_date), output_tokens from daily_costs order by 2") == [(9, 2), (9, 500)]
    assert site.rows("from agent_tool_calls") == site.rows("from agent_sessions") == []
    assert site.value("select sum(total_tokens) from agent_performance_metrics") == 502
