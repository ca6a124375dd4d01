"""How each field is read. One load takes every case, so a bad record is also shown to spare its neighbours."""

import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from support import event, run

ELEVEN = datetime(2026, 10, 9, 11)
EPOCH = int(ELEVEN.replace(tzinfo=UTC).timestamp())
SECRET = "sk-secret"

KEPT = [
    *(
        (run(ts=spelling), {"event_ts": ELEVEN})
        for spelling in (
            *("2026-10-09T11:00:00", "2026-10-09 11:00:00Z", "2026-10-09T13:00:00+02:00", "2026-10-09T11:00"),
            *(
                "2026-10-09 05:30:00-0530",
                "2026-10-09T12:00:00+01",
                "20261009T110000Z",
                " 2026-10-09t11:00:00z ",
            ),
            *("2026-10-09 11:00:00 UTC", "2026-10-09 13:00:00 +0200", float(EPOCH)),
            *(form(EPOCH * 1000**unit) for unit in range(4) for form in (int, str)),
        )
    ),
    (
        run(ts="2026-10-09T11:04:59.9999999"),
        {"event_ts": datetime(2026, 10, 9, 11, 4, 59, 999999), "window_start": ELEVEN},
    ),
    (run(ts=EPOCH * 10**9 + 299_999_999_999), {"event_ts": datetime(2026, 10, 9, 11, 4, 59, 999999)}),
    (run(ts=EPOCH + 0.25), {"event_ts": ELEVEN.replace(microsecond=250000)}),
    *(
        (json.dumps(run(ts=0.5)).replace("0.5", epoch), {"event_ts": datetime(2026, 10, 9, 11, 4, 59, 999999)})
        for epoch in (
            f"{EPOCH + 299}.9999999",
            f"{EPOCH + 299}.9999990000",
            f"{EPOCH + 299}999.99999",
            f"{EPOCH + 299}999999999.9",
        )
    ),
    (run(ts="2026-10-09T11:00:00,5Z"), {"event_ts": ELEVEN.replace(microsecond=500000)}),
    (run(ts=946684800), {"event_ts": datetime(2000, 1, 1)}),
    (run(ts="2099-12-31 23:59:59"), {"event_ts": datetime(2099, 12, 31, 23, 59, 59)}),
    *((run(input_tokens=twelve), {"input_tokens": 12}) for twelve in (12, 12.0, "12", " 12 ", "1.2e1")),
    (run(latency_ms=12.5), {"latency_ms": 13}),
    (run(latency_ms="13.5"), {"latency_ms": 14}),
    (run(latency_ms=12.49), {"latency_ms": 12}),
    (
        run(),
        {"tenant_id": "default", "is_success": True, "tool_call_count": 0, "status": None, "cost_usd": None},
    ),
    (run(tool_calls=None), {"tool_call_count": 0}),
    (run(tool_calls=["x", {"name": "y"}]), {"tool_call_count": 2}),
    (run(status=" ok "), {"status": "OK", "is_success": True}),
    (run(status="Completed"), {"is_success": True}),
    (run(status="TIMEOUT"), {"is_success": False}),
    *((run(success=no), {"is_success": False}) for no in (False, 0, 0.0, "False", " no ")),
    *((run(success=yes, cache_hit=yes), {"is_success": True}) for yes in (True, 1, "Yes", "", "None")),
    (run(status="OK", error_message=SECRET), {"is_success": False, "error_message": None}),
    (
        run(status="", error_message=" ", tenant_id="", input_tokens="", tool_calls="", model=""),
        {"is_success": True, "tenant_id": "default", "input_tokens": None, "model": None},
    ),
    (run(agent=7, unknown={"prompt": SECRET}), {"agent_id": "7"}),
    (run(agent="[bot] it's; --"), {"agent_id": "[bot] it's; --"}),
    (
        run(model=" Claude-Sonnet ", input_tokens=1000),
        {"cost_usd": Decimal("0.003"), "provider": "anthropic"},
    ),
    (run(agent="\U0001f600 \\ud83d", prompt="cut \ud83d"), {"agent_id": "\U0001f600 \\ud83d"}),
    (run(cost_usd="1e-7"), {"cost_usd": Decimal("0.0000001")}),
    (
        event(action=" Completed ", tools_used=["x"]),
        {"is_success": True, "tool_call_count": 1, "source": "agent_traces"},
    ),
    (event(action="failed", tokens_output=3), {"is_success": False, "output_tokens": 3}),
    (event(error_message="x"), {"is_success": False}),
]

FILTERED = [
    run(status="HEALTHCHECK"),
    run(status=" eval"),
    event(action="started"),
    event(action="tool_call"),
]

REJECTED = [
    *(
        (run(ts=bad), "ts is not")
        for bad in (
            *(
                "31/01/2026",
                "2026-02-30 10:00:00",
                "1999-12-31 23:59:59",
                "2100-01-01 00:00:00",
                "2026-10-09",
            ),
            *(
                "infinity",
                "2026-10-09 11:00:00 PST",
                "2026-10-09T11:00:00+99:00",
                0,
                -EPOCH,
                1e300,
                True,
                [EPOCH],
            ),
        )
    ),
    (run(ts=None), "ts is missing"),
    (run(agent=" "), "agent is missing"),
    (run(agent={"name": SECRET}), "agent is not text"),
    (run(error_message=float("nan")), "error_message is not text"),
    (run(status=False), "status is not text"),
    *(
        (run(input_tokens=bad), "input_tokens is not")
        for bad in (SECRET, float("nan"), float("inf"), "NaN", -1, 1.5, 10**30, True, [1], "0x10")
    ),
    *((run(success=bad), "success is not true or false") for bad in ("failed", 2, {"ok": False})),
    (run(cache_hit="miss"), "cache_hit is not true or false"),
    (run(output_tokens="n/a"), "output_tokens is not"),
    (run(cache_read_tokens=-1), "cache_read_tokens is not"),
    (run(cache_write_tokens={}), "cache_write_tokens is not"),
    (run(latency_ms=-0.2), "latency_ms is not"),
    *((run(cost_usd=bad), "cost_usd is not") for bad in (-0.01, "$1", 1e20, float("nan"))),
    *((run(tool_calls=bad), "tool_calls is not an array") for bad in ("x", {"name": "x"}, 3, "[]")),
    *((run(tool_calls=["x", bad]), "tool_calls has an entry with no name") for bad in (None, {"ms": 1}, "", ["y"])),
    (run(tool_calls=[{"name": {"a": 1}}]), "tool_calls has a name that is not text"),
    (run(tool_calls=[{"name": "x", "ms": "slow"}]), "tool_calls has an ms"),
    *((event(**{field: None}), f"{field} is missing") for field in ("tenant_id", "agent_id", "action")),
    (event(timestamp="yesterday"), "timestamp is not"),
    (event(tokens_input="n/a"), "tokens_input is not"),
    (event(tools_used="x"), "tools_used is not an array"),
    (json.dumps(event()), "move the file to inbox/agent_traces/"),
    ('{"ts": "2026-10-09', "not valid JSON"),
    ("[" * 50_000, "not valid JSON"),
    ("12", "not a JSON object"),
    ("null", "JSON"),
]


def stream_of(record):
    return "agent_traces" if isinstance(record, dict) and "timestamp" in record else "agent_runs"


@pytest.fixture(scope="module")
def loaded(new_site):
    site = new_site()
    kept = [
        record | {"session_id": number} if isinstance(record, dict) else f'{record[:-1]}, "session_id": {number}}}'
        for number, (record, _) in enumerate(KEPT)
    ]
    lines = {"agent_runs": [], "agent_traces": []}
    places = []
    for record in [kept[0], *(record for record, _ in REJECTED), *FILTERED, *kept[1:]]:
        lines[stream_of(record)].append(record)
        places.append((stream_of(record), len(lines[stream_of(record)])))
    files = {stream: site.home.name_of(site.drop(*items, stream=stream)) for stream, items in lines.items()}
    site.load()
    runs = {row["session_id"]: row for row in site.dicts("from agent_runs")}
    reasons = {(row["file"], row["line"]): row["reason"] for row in site.dicts("from rejected_records")}
    return site, runs, [reasons.get((files[stream], line)) for stream, line in places[1:]]


@pytest.mark.parametrize("number", range(len(KEPT)))
def test_a_readable_record_gives_these_values(loaded, number):
    record, expected = KEPT[number]
    row = loaded[1].get(str(number), {})
    assert {column: row.get(column, "not kept") for column in expected} == expected, record


@pytest.mark.parametrize("number", range(len(REJECTED)))
def test_an_unreadable_record_is_rejected_with_its_field_file_and_line(loaded, number):
    record, reason = REJECTED[number]
    assert reason in (loaded[2][number] or "not rejected"), record


def test_each_record_has_one_outcome(loaded):
    total = len(KEPT) + len(FILTERED) + len(REJECTED)
    assert json.loads(loaded[0].cli("status", "--json").stdout)["records"] == {
        "loaded": total,
        "kept": len(KEPT),
        "filtered": len(FILTERED),
        "duplicates": 0,
        "rejected": len(REJECTED),
    }


def test_original_text_stays_in_the_warehouse(loaded):
    site = loaded[0]
    assert SECRET not in repr(site.everything())
    texts = [row["text"] for row in json.loads(site.cli("rejects", "--format", "json").stdout)]
    assert json.dumps(run(input_tokens=SECRET)) in texts


def test_tool_calls_are_numbered_and_share_the_cost_exactly(site):
    calls = ["bare", {"name": "ok", "ms": 1.5, "error": False}, {"name": "bad", "ms": "7", "error": "boom"}]
    site.load(run(cost_usd=1, tool_calls=calls))
    third = Decimal("0.333333333333")
    assert site.rows(
        "select tool_index, tool_name, tool_ms, is_error, estimated_cost_usd, allocated_cost_usd "
        "from agent_tool_calls order by 1"
    ) == [
        (1, "bare", None, False, 1, 1 - 2 * third),
        (2, "ok", 2, False, 1, third),
        (3, "bad", 7, True, 1, third),
    ]


def test_the_largest_values_cannot_stop_the_pipeline(site):
    most = {"input_tokens": 10**10, "output_tokens": 10**10, "latency_ms": 10**10}
    site.load(*[run(cost_usd=999_999.5, tool_calls=["x"], **most)] * 20)
    assert site.rows("select total_cost_usd, total_tokens from agent_performance_metrics") == [(19_999_990, 4 * 10**11)]
