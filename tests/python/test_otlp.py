"""OTLP files, and how traced runs reach the marts."""

import base64
import json
import time
from decimal import Decimal

import pytest
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.trace import SpanContext

from agentmart.publish.generations import GRACE_SECONDS
from spans import MODEL, OPERATION, TOKENS_IN, TOKENS_OUT, agent, chat, export, span, tool
from support import PRICE_HEADER, core_cycle, dbt_succeeded, run

ERROR = {"status": {"code": 2, "message": "a prompt, quoted"}}
TRACE = f"{1:032x}"


def load(site, *spans, **options):
    return site.load(export(*spans, **options), stream="otlp")


def runs(site, columns="input_tokens"):
    return site.rows(f"select agent_id, {columns} from agent_runs order by all")


def test_calls_belong_to_the_nearest_agent_and_usage_counts_at_the_deepest_spans(site):
    load(
        site,
        span(1, None, {"http.method": "POST", "tenant.id": "acme", "session.id": "s"}),
        span(2, 1, agent("lead", {TOKENS_IN: 1100}), seconds=9),
        span(3, 2, chat(1000, more={"gen_ai.input.messages": "a prompt"})),
        span(4, 3, {TOKENS_IN: 1000}),  # The same usage again, with no model of its own.
        span(5, 4, {OPERATION: "chat"}),
        span(6, 2, tool("delegate"), start=3, seconds=2, **ERROR),
        span(7, 2, tool("search"), start=2),
        span(8, 6, agent("helper", {TOKENS_IN: 100, MODEL: "claude-haiku"}), **ERROR),
        span(9, None, {"http.method": "GET"}, trace=2),
    )
    assert runs(site, "tenant_id, session_id, model, input_tokens, cost_usd, is_unpriced, is_success, latency_ms") == [
        ("helper", "acme", "s", "claude-haiku", 100, Decimal("0.00008"), False, False, 1000),
        ("lead", "acme", "s", "claude-sonnet", 1000, Decimal("0.003"), False, True, 9000),
    ]
    assert site.column("select span_id[-1] from model_calls order by 1") == ["4", "8"]
    assert site.rows("select tool_index, tool_name, tool_ms, is_error from agent_tool_calls order by 1") == [
        (1, "search", 1000, False),
        (2, "delegate", 2000, True),
    ]
    assert site.status()["records"] == {"loaded": 9, "kept": 7, "filtered": 2, "duplicates": 0, "rejected": 0}
    assert "a prompt" not in repr(site.everything())


def test_other_conventions_and_departures_from_the_format(site):
    def in_base64(item):
        ids = {
            key: base64.b64encode(bytes.fromhex(item[key])).decode() for key in ("traceId", "spanId", "parentSpanId")
        }
        return item | ids | {"startTimeUnixNano": int(item["startTimeUnixNano"])}

    inference = {"openinference.span.kind": "LLM", "llm.model_name": "m", "llm.token_count.prompt": 10.0}
    inference |= {"llm.token_count.completion": "7", "llm.token_count.completion_details.reasoning": 5}
    inference |= {"llm.token_count.prompt_details.cache_read": 4, "llm.cost.total": 0.5}
    older = {"llm.request.type": "chat", "gen_ai.usage.prompt_tokens": 99, TOKENS_IN: 20, "gen_ai.system": "OpenAI"}
    older |= {TOKENS_OUT: "", "gen_ai.usage.completion_tokens": 3, "gen_ai.usage.cache_read_input_tokens": 2}
    tempo = [
        span(1, None, {"traceloop.span.kind": "agent", "traceloop.entity.name": "looper"}, trace=2),
        span(2, 1, older, trace=2),
        span(3, 1, {"traceloop.span.kind": "tool", "traceloop.entity.name": "t"}, trace=2),
    ]
    failed_agent = span(1, None, {"openinference.span.kind": "AGENT"}, status={"code": "STATUS_CODE_ERROR"})
    requests = [export(failed_agent), export(in_base64(span(2, 1, inference)))]
    requests.append({"batches": [{"instrumentationLibrarySpans": [{"spans": tempo}]}]})
    (site.home.inbox / "otlp/a.json").write_text(json.dumps(requests, indent=1))
    site.load()
    assert runs(
        site, "input_tokens, output_tokens, cache_read_tokens, cost_usd, provider, tool_call_count, is_success"
    ) == [
        ("looper", 20, 3, 2, None, "openai", 1, True),
        ("span 1", 10, 7, 4, Decimal("0.5"), None, 0, False),
    ]


@pytest.mark.slow
def test_each_call_has_its_own_model_and_tier_and_the_run_is_split(site):
    site.seed("dim_models", f"{PRICE_HEADER},above_input_tokens", "big,p,1,10", "big,p,2,20,1000", "small,p,0.1,0")
    site.set_vars(otlp_tenant_attribute="org", otlp_status_attribute="purpose")
    load(
        site,
        span(1, None, agent("a")),
        span(2, 1, chat(1000, "big", {TOKENS_OUT: 100})),
        span(3, 1, chat(1001, "big", {TOKENS_OUT: 100})),
        span(4, 1, chat(500, "small")),
        span(5, 1, chat(None, "small")),
        span(1, None, {"purpose": "eval"}, trace=2),
        span(2, 1, agent("a", {TOKENS_IN: 1}), trace=2),
        resource={"org": "acme"},
    )
    assert site.column("select cost_usd::double from model_calls order by span_id") == [2, 4.002, 0.05, None]
    assert runs(site, "tenant_id, model, cost_usd::double, is_unpriced") == [("a", "acme", "big", 6.052, True)]
    for mart in ("daily_costs", "model_performance_metrics"):
        by_model = site.rows(f"select model, total_cost_usd::double, unpriced_traces from {mart} order by 1")
        assert by_model == [("big", 6.002, 0), ("small", 0.05, 1)]


def test_a_provisional_run_disappears_from_every_mart(site):
    site.load(run(ts="2026-10-08 23:50:00", agent="earlier", cost_usd=1))
    children = [span(2, 1, chat(10, "unknown", {"session.id": "draft"})), span(3, 1, tool("x"))]
    load(site, *children)
    assert runs(site) == [("earlier", None), ("svc", 10)]
    assert site.value("select is_closed from agent_performance_metrics where agent_id = 'earlier'")

    load(site, span(1, None, agent("real", {"session.id": "final"}), start=-11 * 3600 - 600), children[0])
    assert runs(site) == [("earlier", None), ("real", 10)]
    assert site.rows("select distinct day(window_start), is_closed from agent_performance_metrics") == [(8, False)]
    assert site.column("select session_id from agent_sessions") == ["final"]
    assert "'svc'" not in repr(site.everything())
    assert site.status()["records"]["duplicates"] == 1


def test_a_run_reported_in_two_formats_is_billed_once(site):
    site.load(run(trace_id=TRACE, agent="first"))
    load(site, span(1, None, agent("first")), span(2, None, agent("second")), span(3, None, chat(1)))
    site.load(run(trace_id=TRACE, agent="second"), run(trace_id=TRACE, agent="svc"))
    assert runs(site, "source") == [("first", "agent_runs"), ("second", "otlp"), ("svc", "otlp")]
    assert site.status()["records"] == {"loaded": 6, "kept": 3, "filtered": 0, "duplicates": 3, "rejected": 0}


@pytest.mark.usefixtures("tiny_key_files")
@pytest.mark.slow
def test_a_record_counts_again_when_the_run_that_it_repeated_is_corrected(site):
    load(site, span(2, 1, chat(1)), span(2, 1, agent("a"), trace=2))
    site.load(run(trace_id=TRACE, agent="svc", session_id="s"), run(trace_id=f"{2:032x}", agent="a"))
    assert runs(site, "source") == [("a", "otlp"), ("svc", "otlp")]
    load(site, span(1, None, agent("named")), span(1, None, {"run.status": "eval"}, trace=2))
    assert runs(site, "source") == [("a", "agent_runs"), ("named", "otlp"), ("svc", "agent_runs")]
    assert site.status()["records"] == {"loaded": 6, "kept": 4, "filtered": 2, "duplicates": 0, "rejected": 0}
    assert site.rows("select session_id, total_traces from agent_sessions") == [("s", 1)]
    incremental = site.everything()
    assert dbt_succeeded(site.dbt("build", "--full-refresh"))
    assert site.everything() == incremental


def test_usage_under_unknown_names_needs_attention(site):
    unknown = {"acme.llm.model": "m", "acme.tokens.in": 5, "acme.max_tokens": 9, "acme.auth_token": "x"}
    site.drop(
        export(span(1, None, unknown), scope="acme"),
        export(span(1, None, chat(9, more={"gen_ai.usage.cache_hit_tokens": 4}), 2), scope="newer"),
        export(span(1, None, {"device.model.name": "phone", "shipping_cost": 4.5}, 3), scope="shop"),
        stream="otlp",
    )
    for printed in (site.cli("load").stderr, site.cli("status").stdout):
        assert "of acme had usage or a model under names that are not read: acme.llm.model, acme.tokens.in." in printed
        assert "of newer had usage or a model under names that are not read: gen_ai.usage.cache_hit_tokens." in printed
        assert "shop" not in printed


def test_a_call_with_unreadable_usage_leaves_its_run_incomplete(site):
    load(site, span(1, None, agent("a")), span(2, 1, chat(1000)), span(3, 1, chat("n/a")))
    assert runs(site, "cost_usd, unpriced_reason") == [("a", Decimal("0.003"), "no_usage")]
    load(site, span(3, 1, chat(1000)), span(4, 1, chat(None), **ERROR))
    assert runs(site, "cost_usd, unpriced_reason") == [("a", Decimal("0.006"), None)]


def test_other_formats_of_traces_are_rejected_by_name(site):
    console = ReadableSpan("chat", SpanContext(1, 1, is_remote=False), start_time=1, end_time=2).to_json()
    files = {
        "Jaeger": json.dumps({"data": [{"traceID": "1", "spans": [{"operationName": "chat"}]}]}),
        "Langfuse": json.dumps({"trace": {"id": "1"}, "observations": []}),
        "Zipkin": json.dumps([{"traceId": "1", "id": "1", "localEndpoint": {}}]),
        "console output": f"{console}\n{console}\n",
    }
    for name, text in files.items():
        (site.home.inbox / "otlp" / name).write_text(text)
    site.load()
    found = site.rows("select distinct parse_filename(file), reason from rejected_records order by 1")
    assert [name for name, reason in found if f"{name}" in reason and ", not OTLP; " in reason] == sorted(files)


def test_an_agents_own_cost_counts_when_nothing_beneath_has_usage(site):
    load(site, span(1, None, agent("a", {"gen_ai.usage.cost": 0.5})), span(2, 1, chat(None)))
    assert runs(site, "cost_usd, is_unpriced") == [("a", Decimal("0.5"), False)]


def test_a_cost_in_parts_on_a_chain_is_that_of_its_one_call(site):
    costs = {"langfuse.observation.type": "chain", "langfuse.observation.cost_details": '{"input": 0.1, "output": 0.2}'}
    load(site, span(1, None, costs), span(2, 1, chat(9, "unknown")))
    assert runs(site, "cost_usd, input_tokens") == [("span 1", Decimal("0.3"), 9)]


def test_a_mart_that_lags_the_core_keeps_its_rows_in_bi(site):
    for trace in (1, 2, 3):  # The last two leave spares that hold the first trace, and are behind.
        time.sleep(GRACE_SECONDS)
        load(site, span(1, None, chat(1), trace=trace))
    site.drop(export(span(2, 1, tool("x"))), stream="otlp")
    time.sleep(GRACE_SECONDS)
    core_cycle(site)
    assert site.value("select count(*) from model_calls") == 3
    assert site.status()["records"]["loaded"] == 3


def test_a_bad_span_costs_only_itself(site):
    bad = [span(2, 1, chat("n/a")), span(3, 1, chat(1), traceId=""), span(4, 1, chat(1), startTimeUnixNano="0"), None]
    site.drop(
        export(span(1, None, chat(5), endTimeUnixNano="0"), *bad), {"resourceMetrics": []}, run(), "{", stream="otlp"
    )
    site.load(export(span(9)))
    assert runs(site, "input_tokens, latency_ms") == [("svc", 5, None)]
    reasons = site.column("select reason from rejected_records order by record_id, span_place")
    expected = [
        "inbox/otlp/",
        "input_tokens",
        "traceId",
        "startTimeUnixNano",
        "traceId",
        "no spans",
        "inbox/agent_runs/",
        "JSON",
    ]
    assert [word in reason for word, reason in zip(expected, reasons, strict=True)] == [True] * 8


def test_a_cycle_and_a_very_deep_trace_do_no_harm(site):
    cycle = [
        span(1, 2, chat(1)),
        span(2, 1, chat(2)),
        span(3, 3, chat(4)),
        span(4, 5, agent("loop")),
        span(5, 4, chat(8)),
    ]
    chain = [span(number, number - 1, chat(1) if number % 2 else None, trace=2) for number in range(2, 10_001)]
    load(site, *cycle, *chain, span(1, None, agent("deep"), trace=2))
    assert runs(site) == [("deep", 1), ("loop", 8), ("svc", 7)]


def test_prune_keeps_whole_traces(site):
    load(site, span(1, None, agent("old")), span(2, 1, chat(1)))
    load(site, span(1, None, agent("straddles"), trace=2))
    load(site, span(2, 1, chat(1), trace=2, start=86_400), span(1, None, agent("new"), trace=3, start=86_400))
    assert "Removed 1 record " in site.cli("prune", "--before", "2026-10-10").stdout
    assert runs(site) == [("new", None)]
