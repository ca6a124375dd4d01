"""A call counts once, however many spans report it, and two honest calls stay two."""

import random

import pytest

from spans import OPERATION, agent, chat, export, failure, span, tool
from support import SOAK, core_cycle, marts_of

ID, TOOL_ID = "gen_ai.response.id", "gen_ai.tool.call.id"
OWNER = ("framework", span(1, None, agent("a"), seconds=60))


def outer(number, tokens=100, more=None, **options):
    return "framework", span(number, 1, chat(tokens, more=more), **({"start": 1, "seconds": 9} | options))


def sdk(trace, tokens=100, more=None, scope="sdk", **options):
    return scope, span(1, None, chat(tokens, more=more), trace, **({"start": 2, "seconds": 3} | options))


def nested(number, parent, attributes, **options):
    return "sdk", span(number, parent, attributes, **({"start": 2, "seconds": 3} | options))


# Each span with its scope, and the runs as (agent, input tokens, model calls, tool calls). A case has its own service.
CASES = {
    "alike, one within the other": ([OWNER, outer(2), sdk(2)], [("a", 100, 1, 0)]),
    "the run with an agent has it, though its span is the inner": (
        [OWNER, outer(2), sdk(2, start=0, seconds=20)],
        [("a", 100, 1, 0)],
    ),
    "three reports": ([OWNER, outer(2), sdk(2), sdk(3, scope="proxy", start=3, seconds=1)], [("a", 100, 1, 0)]),
    "one id, minutes apart, and the fuller count": (
        [OWNER, outer(2, 1, {ID: "r1"}), sdk(2, 100, {ID: "r1"}, start=400)],
        [("a", 100, 1, 0)],
    ),
    "a failed call": ([OWNER, outer(2, None, **failure("E")), sdk(2, None, **failure("E"))], [("a", None, 1, 0)]),
    "two at once, each reported twice": ([OWNER, outer(2), outer(3), sdk(2), sdk(3)], [("a", 200, 2, 0)]),
    "two that overlap, each reported twice": (
        [OWNER, outer(2), outer(3, start=3), sdk(2), sdk(3, start=4)],
        [("a", 200, 2, 0)],
    ),
    "a second, honest call within it": (
        [OWNER, outer(2), sdk(2), sdk(3, start=6)],
        [("a", 100, 1, 0), ("", 100, 1, 0)],
    ),
    "alike, of one scope": ([OWNER, outer(2), outer(3, start=2, seconds=1)], [("a", 200, 2, 0)]),
    "alike, but only overlapping": ([OWNER, outer(2), sdk(2, seconds=20)], [("a", 100, 1, 0), ("", 100, 1, 0)]),
    "alike, with two ids": (
        [OWNER, outer(2, more={ID: "msg_a"}), sdk(2, more={ID: "msg_b"})],
        [("a", 100, 1, 0), ("", 100, 1, 0)],
    ),
    "a short and a long one at once": (
        [OWNER, outer(2, seconds=4), outer(3, start=2, seconds=20), sdk(2, seconds=1), sdk(3, start=3, seconds=9)],
        [("a", 200, 2, 0)],
    ),
    "an operation of its own name": ([OWNER, outer(2, more={OPERATION: "acompletion"}), sdk(2)], [("a", 100, 1, 0)]),
    "the id on the outer of a nest": (
        [OWNER, outer(2, more={ID: "r3"}), nested(3, 2, chat(100)), sdk(2, more={ID: "r3"}, start=30)],
        [("a", 100, 1, 0)],
    ),
    "a constant id": ([OWNER, *(outer(n, more={ID: "mock"}, start=n) for n in range(2, 12))], [("a", 1000, 10, 0)]),
    "other counts": ([OWNER, outer(2), sdk(2, 101)], [("a", 100, 1, 0), ("", 101, 1, 0)]),
    "an id that Ollama repeats": (
        [OWNER, outer(2, more={ID: "chatcmpl-7"}), outer(3, more={ID: "chatcmpl-7"}, start=20)],
        [("a", 200, 2, 0)],
    ),
    "nested, beside an honest one": ([OWNER, outer(2), nested(3, 2, chat(100)), outer(4)], [("a", 200, 2, 0)]),
    "a total around two calls": (
        [OWNER, outer(2, 300), nested(3, 2, chat(100)), nested(4, 2, chat(200))],
        [("a", 300, 2, 0)],
    ),
    "a call in a tool in a call": (
        [OWNER, outer(2), nested(3, 2, tool("x")), nested(4, 3, chat(7))],
        [("a", 107, 2, 1)],
    ),
    "a billed attempt that failed": ([OWNER, outer(2), nested(3, 2, chat(7), **failure("E"))], [("a", 107, 2, 0)]),
    "a whole run, reported twice": (
        [
            OWNER,
            outer(2),
            ("framework", span(3, 1, tool("x"), start=11)),
            ("other", span(1, None, agent("a"), 2, seconds=60)),
            ("other", span(2, 1, chat(100), 2, start=2)),
            ("other", span(3, 1, tool("x"), 2, start=11)),
        ],
        [("a", 100, 1, 1)],
    ),
    "a second run, served from a cache": (
        [
            OWNER,
            outer(2, more={ID: "r2"}),
            ("framework", span(1, None, agent("b"), 2, start=70)),
            ("framework", span(2, 1, chat(100, more={ID: "r2"}), 2, start=70)),
        ],
        [("a", 100, 1, 0), ("b", None, 0, 0)],
    ),
    "a tool, its MCP client and the server": (
        [OWNER, ("framework", span(2, 1, tool("docs_find"))), nested(3, 2, tool("find")), nested(4, 3, tool("find"))],
        [("a", None, 0, 1)],
    ),
    "a tool that calls another": ([OWNER, nested(2, 1, tool("x")), nested(3, 2, tool("y"))], [("a", None, 0, 2)]),
    "a tool's id, twice at once and once later": (
        [OWNER, *(nested(n, 1, tool("x") | {TOOL_ID: "call_0"}, start=start) for n, start in [(2, 2), (3, 2), (4, 9)])],
        [("a", None, 0, 2)],
    ),
}


def exports():
    for number, (case, (spans, _)) in enumerate(CASES.items()):
        for scope, one in spans:
            trace = {"traceId": f"{number:016x}{one['traceId'][16:]}"}
            yield export(one | trace, scope=scope, resource={"service.name": case})


@pytest.fixture(scope="module")
def at_once(new_site):
    site = new_site()
    site.load(*exports(), stream="otlp")
    return site


def runs(site):
    return site.rows(
        "select trace_id, agent_id, input_tokens, (select count(*) from model_calls where run_id = runs.run_id), "
        "tool_call_count from agent_runs as runs order by all"
    )


@pytest.mark.parametrize(("number", "case"), list(enumerate(CASES)))
def test_twins(at_once, number, case):
    found = [row[1:] for row in runs(at_once) if int(row[0][:16], 16) == number]
    assert found == [(name or case, *counts) for name, *counts in CASES[case][1]]


@pytest.mark.usefixtures("tiny_key_files")
@pytest.mark.soak
@pytest.mark.parametrize("seed", range(20 if SOAK else 2))
@pytest.mark.slow
def test_any_order_of_arrival_gives_the_same(at_once, site, seed):
    arriving = list(exports())
    random.Random(seed).shuffle(arriving)
    for part in range(7):
        site.drop(*arriving[part::7], stream="otlp")
        core_cycle(site)
    site.load()
    assert marts_of(site) == marts_of(at_once)


@pytest.mark.usefixtures("tiny_key_files")
def test_an_agent_that_arrives_last_takes_its_call_from_an_old_twin(site):
    for scope, one in (sdk(2, start=0, seconds=20), outer(2), OWNER):
        site.load(export(one, scope=scope), stream="otlp")
    assert [row[1:] for row in runs(site)] == [("a", 100, 1, 0)]
    assert site.status()["records"] == {"loaded": 3, "kept": 2, "filtered": 0, "duplicates": 1, "rejected": 0}


def test_a_call_takes_the_fullest_of_what_its_twins_say(site):
    said = {"gen_ai.usage.cache_read.input_tokens": 40, "gen_ai.response.model": "dated", "gen_ai.usage.cost": 0.5}
    site.load(*(export(one, scope=scope) for scope, one in (OWNER, outer(2), sdk(2, more=said))), stream="otlp")
    assert site.rows("select agent_id, model, cache_read_tokens, cost_usd from model_calls") == [
        ("a", "dated", 40, 0.5)
    ]
