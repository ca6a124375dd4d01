"""Which spans are runs, what they are named, and whether they failed."""

import json

import pytest

from spans import OPERATION, TOKENS_IN, agent, attribute_list, chat, export, failure, span, tool

KIND = "openinference.span.kind"
WORKFLOW = {OPERATION: "invoke_workflow", "gen_ai.workflow.name": "flow"}
UUID = "0b0e7a52-3f6d-4c59-9c1e-6f1f2b7a9d10"


def graph(step=None):
    return {KIND: "CHAIN", "metadata": json.dumps({"langgraph_checkpoint_ns": step} if step else {})}


def one_call(attributes, **fields):
    return [span(1, None, attributes, **fields), span(2, 1, chat(1))]


# Each trace, and its runs as (agent, caller, input tokens, error type). The service is `svc`.
CASES = {
    "a name wins over an id": (one_call(agent("a", {"gen_ai.agent.id": "asst_1"})), [("a", None, 1, None)]),
    "an id stands in for a name": (one_call(agent(None, {"gen_ai.agent.id": "asst_1"})), [("asst_1", None, 1, None)]),
    "a random id does not": (
        one_call(agent(UUID, {"gen_ai.agent.id": UUID}), name="invoke_agent"),
        [("svc", None, 1, None)],
    ),
    "nor does the model": (
        one_call(agent(None, {"gen_ai.request.model": "m"}), name="invoke_agent m"),
        [("svc", None, 1, None)],
    ),
    "nor a prompt": (one_call(agent(None), name="Find the order of Jo"), [("svc", None, 1, None)]),
    "nor a short task": (
        one_call({OPERATION: "invoke_agent", "traceloop.span.kind": "task"}, name="Pay Jo.task"),
        [("svc", None, 1, None)],
    ),
    "the span's name is made bare": (one_call({}, name="agent_run [a]"), [("a", None, 1, None)]),
    "a generic chain": (one_call({KIND: "CHAIN"}, name="RunnableSequence"), [("svc", None, 1, None)]),
    "a chain with no calls": ([span(1, None, {KIND: "CHAIN"}, name="format")], []),
    "the outermost chain is the run": (
        [span(1, None, {KIND: "CHAIN"}, name="rag"), span(2, 1, {KIND: "CHAIN"}, name="step"), span(3, 2, chat(1))],
        [("rag", None, 1, None)],
    ),
    "an unnamed agent takes its wrapper's name": (
        [span(1, None, WORKFLOW), span(2, 1, agent("Strands Agents"), name="agent"), span(3, 2, chat(1))],
        [("flow", None, 1, None)],
    ),
    "a named subgraph is a sub-agent, and an unnamed one a step": (
        [
            span(1, None, graph(), name="boss"),
            span(2, 1, graph("a"), name="a"),
            span(3, 2, graph("a"), name="expert"),
            span(4, 3, graph("a|agent") | {KIND: "AGENT"}, name="agent"),
            span(5, 4, chat(1)),
            span(6, 1, graph("b"), name="b"),
            span(7, 6, graph("b"), name="LangGraph"),
            span(8, 7, graph("b|c"), name="c"),
            span(9, 8, chat(2)),
        ],
        [("boss", None, 2, None), ("expert", "boss", 1, None)],
    ),
    "a step whose graph has not arrived": (
        [span(2, 1, graph("a"), name="a"), span(3, 2, chat(1))],
        [("svc", None, 1, None)],
    ),
    "calls that name their agents": (
        [
            span(1, None, chat(1, more={"gen_ai.agent.name": "a"})),
            span(2, None, chat(2, more={"gen_ai.agent.name": "b"})),
        ],
        [("a", None, 1, None), ("b", None, 2, None)],
    ),
    "a caller is found through a wrapper": (
        [span(1, None, agent("a")), span(2, 1, tool("x")), span(3, 2, WORKFLOW), span(4, 3, agent("b"))],
        [("a", None, None, None), ("b", "a", None, None)],
    ),
    "a wrapper's own failure falls on its runs": (
        [span(1, None, WORKFLOW, **failure("KeyError")), span(2, 1, agent("a")), span(3, 1, agent("b"))],
        [("a", None, None, "KeyError"), ("b", None, None, "KeyError")],
    ),
    "but not one that a run explains": (
        [
            span(1, None, WORKFLOW, **failure("KeyError")),
            span(2, 1, agent("a")),
            span(3, 1, WORKFLOW, **failure("KeyError")),
            span(4, 3, agent("b"), **failure("openai.RateLimitError")),
        ],
        [("a", None, None, None), ("b", None, None, "rate_limit")],
    ),
    "a pause for a person": (
        one_call(agent("a"), **failure("langgraph.errors.GraphInterrupt")),
        [("a", None, 1, None)],
    ),
    "a pause known only by its message": (
        one_call(agent("a"), **failure("Exception", "GraphInterrupt((Interrupt(value='x'),))")),
        [("a", None, 1, None)],
    ),
    "an error type that is a sentence": (
        one_call(agent("a", {"error.type": "Jo is not here"})),
        [("a", None, 1, "other")],
    ),
    "an error type that is a status": (one_call(agent("a", {"error.type": "503"})), [("a", None, 1, "server_error")]),
    "a title of four words": (
        one_call(agent(None), name="Customer Support Triage Agent"),
        [("Customer Support Triage Agent", None, 1, None)],
    ),
    "a prompt in another script": (
        one_call(agent(None), name="请帮我查询张三的订单并且办理退款手续"),
        [("svc", None, 1, None)],
    ),
    "a prompt as a workflow's name": (
        one_call(WORKFLOW | {"gen_ai.workflow.name": "Please refund the order of Jo"}),
        [("svc", None, 1, None)],
    ),
    "the span's name wins over an id": (
        one_call(agent(None, {"gen_ai.agent.id": "asst_1"}), name="invoke_agent a"),
        [("a", None, 1, None)],
    ),
    "a root that names an agent": (
        one_call({"gen_ai.agent.name": "a"}, **failure("KeyError")),
        [("a", None, 1, "KeyError")],
    ),
    "a request that failed after its agent": (
        [span(1, None, {}, **failure("KeyError")), span(2, 1, agent("a")), span(3, 2, chat(1))],
        [("a", None, 1, "KeyError")],
    ),
    "a proxy's span, cut off from its agent": (
        [span(1, None, agent("proxy"), seconds=9), span(3, 2, agent("a"), start=1), span(4, 3, chat(1), start=1)],
        [("a", None, 1, None)],
    ),
    "an agent's total, beside a call in its tool": (
        [span(1, None, agent("a", {TOKENS_IN: 1000})), span(2, 1, tool("x")), span(3, 2, chat(20))],
        [("a", None, 1020, None)],
    ),
    "with no agent, a last tool that failed": (
        [span(1, None, chat(1)), span(2, None, tool("x"), start=2, **failure("KeyError"))],
        [("svc", None, 1, None)],
    ),
    "with no agent, a recovered error": (
        [span(1, None, tool("x"), **failure("KeyError")), span(2, None, chat(1), start=2)],
        [("svc", None, 1, None)],
    ),
    "with no agent, an error at the end": (
        [span(1, None, chat(1)), span(2, None, chat(None), start=2, **failure("APITimeoutError"))],
        [("svc", None, 1, "timeout")],
    ),
}
# Where each framework puts a caller's metadata.
METADATA = [
    {"metadata": '{"tenant.id": "acme", "thread_id": "s"}'},
    {"ai.telemetry.metadata.tenantId": "acme", "ai.telemetry.metadata.sessionId": "s"},
    {"langfuse.trace.metadata.tenant_id": '"acme"', "langfuse.session.id": "s"},
    {"langfuse.observation.metadata": '{"tenant_id": "acme", "session_id": "s"}'},
    {"tenant_id": "acme", "session.id": "s", "thread_id": "139"},
]


@pytest.fixture(scope="module")
def traced(new_site):
    site = new_site()
    traces = [spans for spans, _ in CASES.values()] + [one_call(agent("a", more)) for more in METADATA]
    site.load(
        *(export(*(s | {"traceId": f"{trace:032x}"} for s in spans)) for trace, spans in enumerate(traces)),
        stream="otlp",
    )
    return site


@pytest.mark.parametrize(("trace", "case"), list(enumerate(CASES)))
def test_runs(traced, trace, case):
    assert CASES[case][1] == traced.rows(
        "select own.agent_id, caller.agent_id, own.input_tokens, own.error_type from agent_runs as own "
        f"left join agent_runs as caller on own.parent_run_id = caller.run_id where own.trace_id = '{trace:032x}' "
        "order by 1"
    )


def test_a_run_succeeded_exactly_if_it_has_no_error_type(traced):
    assert traced.rows("from agent_runs where is_success is distinct from (error_type is null)") == []


def test_a_callers_metadata_is_found(traced):
    found = traced.rows(f"select tenant_id, session_id from agent_runs where trace_id >= '{len(CASES):032x}'")
    assert found == [("acme", "s")] * len(METADATA)


def test_a_sub_agent_is_in_its_callers_session(site):
    spans = [
        span(1, None, agent("a", {"session.id": "s"})),
        span(2, 1, chat(1)),
        span(3, 1, agent("b", {"session.id": UUID})),
    ]
    site.load(export(*spans), stream="otlp")
    assert site.rows("select session_id, total_traces from agent_sessions") == [("s", 2)]


def test_an_exception_on_a_span_that_is_ok_is_a_failure_only_from_langsmith(site):
    def run_of(trace, scope, message):
        event = {"attributes": attribute_list({"exception.type": "Exception", "exception.message": message})}
        return export(span(1, None, agent(f"a{trace}"), trace, status={"code": 1}, events=[event]), scope=scope)

    cases = [("langsmith", "KeyError('x')"), ("langsmith", "GraphInterrupt(())"), ("other", "KeyError('x')")]
    site.load(*(run_of(trace, *case) for trace, case in enumerate(cases, 1)), stream="otlp")
    assert site.column("select error_type from agent_runs order by agent_id") == ["KeyError", None, None]
