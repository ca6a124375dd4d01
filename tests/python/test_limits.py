"""No record can stop the pipeline: one past a limit is rejected, and one that a model fails on is set aside."""

import json

import pytest

from spans import agent, chat, export, span, tool
from support import run, wait_for

LONGEST = "n" * 4096


def test_records_past_a_limit_are_rejected_under_a_memory_cap(site, monkeypatch):
    monkeypatch.setenv("AGENTMART_MEMORY_LIMIT", "600MB")
    opening = json.dumps(run())[:-1]
    records = {
        "trace_id is over 4,096 bytes": run(trace_id="t" * (1 << 20), tool_calls=["x"] * 2000),
        "environment is over 4,096 bytes": run(environment=LONGEST + "n"),
        "tool_calls has a name that is over 4,096 bytes": run(tool_calls=[LONGEST + "n"]),
        "tool_calls has over 100,000 entries": run(tool_calls=["x"] * 100_001),
        "the record has over 5,000,000 commas and brackets": opening + ', "other": [' + "0," * (20 << 20) + "0]}",
    }
    many_tools = opening + ', "tool_calls": [' + '"x",' * 15_000_000 + '"x"]}'
    site.drop(run(input_tokens=0), *records.values(), many_tools, run(input_tokens=1))
    spans = [span(number, None, chat(2), trace=number) for number in range(1, 2001)]
    site.drop(export(*spans, resource={"service.name": "s" * (512 << 10)}), export(spans[0]), stream="otlp")
    site.load(export(span(1, None, tool(LONGEST + "n")), span(2, None, agent(LONGEST + "n"))), stream="otlp")
    assert site.numbers() == [0, 1, 2]
    assert dict(site.rows("select reason, count(*) from rejected_records group by 1")) == dict.fromkeys(records, 1) | {
        "the record has over 5,000,000 commas and brackets": 2,
        "service.name is over 4,096 bytes": 2000,
        "the tool is over 4,096 bytes": 1,
        "the agent is over 4,096 bytes": 1,
    }


@pytest.mark.slow
def test_records_at_the_limits_are_kept(site):
    names = dict.fromkeys(["agent", "tenant_id", "trace_id", "session_id", "model", "environment"], LONGEST)
    site.drop(
        run(**names, input_tokens=0, tool_calls=["x"] * 100_000, error_message="e" * (1 << 20)),
        run(input_tokens=1, embedding=[0] * 4_999_000),
    )
    site.load(export(span(1, None, chat(2), name="A task's whole prompt. " * 1000)), stream="otlp")
    assert site.numbers() == [0, 1, 2]
    assert site.value("select count(*) from agent_tool_calls") == 100_000


# Faults to put in a home's copy of our models: the model, a text in it, and what is to follow that.
FAULTS = {
    "staging": ("staging/stg_records", "from judged", "where if(agent_id = 'poison', error('a secret'), true)"),
    "a mart that is not core": (
        "marts/unread_fields",
        "    not is_success and error_key is null",
        "and if(agent_id = 'poison', error('a secret'), true)",
    ),
    "a view": ("marts/agent_tool_calls", "from calls", "where if(agent_id = 'poison', error('a secret'), true)"),
}
POISON = run(agent="poison", input_tokens=1, status="ODD", tool_calls=["x"])
SET_ASIDE = "the record is set aside: a model fails on it"


def add_fault(site, name):
    model, text, fault = FAULTS[name]
    path = site.root / f".agentmart/models/{model}.sql"
    path.write_text(path.read_text().replace(text, f"{text} {fault}"))


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.slow
def test_what_a_model_fails_on_is_set_aside(site, fault):
    add_fault(site, fault)
    site.load(run(input_tokens=0))
    # The daemon meets this one in another thread.
    by_daemon = fault == "a mart that is not core" and site.watch()
    name = site.home.name_of(site.drop(run(input_tokens=1), POISON, run(input_tokens=2), run(input_tokens=3), POISON))
    if by_daemon:
        wait_for(lambda: site.value("select count(*) from rejected_records") == 2 and site.status()["ok"])
        assert f"{name} line 2 is set aside" in site.log.read_text()
    else:
        assert site.load().problems == []
    rejected = site.rows("select file, line, reason from rejected_records order by 2")
    assert rejected == [(name, 2, SET_ASIDE), (name, 5, SET_ASIDE)]
    assert site.numbers() == [0, 1, 2, 3]
    assert "a secret" not in repr(site.everything())


@pytest.mark.slow
def test_an_old_record_that_a_changed_model_fails_on_is_set_aside_until_that_is_mended(site):
    site.load(run(input_tokens=0), POISON, run(input_tokens=2))
    add_fault(site, "staging")
    assert site.load().problems == []
    assert site.numbers() == [0, 2]
    assert site.value("select sum(total_traces) from daily_costs") == 2
    assert '"poison"' in site.cli("rejects").stdout
    (site.root / ".agentmart/version").unlink()  # As an upgrade does, this brings our models back.
    assert "No rejected records" in site.cli("rejects", "--retry").stdout
    assert site.numbers() == [0, 1, 2]


def test_a_large_record_is_set_aside_if_memory_is_short_and_small_ones_never_are(site, monkeypatch):
    monkeypatch.setenv("AGENTMART_MEMORY_LIMIT", "150MB")
    site.load(run(input_tokens=0), run(embedding=[0] * 4_000_000), run(input_tokens=1))
    assert site.numbers() == [0, 1]
    assert site.rows("select line, reason like '%AGENTMART_MEMORY_LIMIT' from rejected_records") == [(2, True)]
