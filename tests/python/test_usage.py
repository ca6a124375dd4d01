"""Token counts mean the same, however their producer counts."""

import json
from decimal import Decimal

import pytest

from spans import OPERATION, export, span
from support import COUNTS, PRICE_HEADER, run

U = "gen_ai.usage."
NAMES = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "reasoning_tokens", "total_tokens")
_ = None
# What is reported, in the order of NAMES, and the five counts that it means.
GAPS = {
    "nothing is missing": ((1000, 200, 600, 100, 50, 1200), (1000, 200, 600, 100, 50)),
    "cache above input": ((10, 200, 600, 100, _, _), (710, 200, 600, 100, _)),
    "reasoning above output": ((1000, 200, _, _, 300, _), (1000, 500, _, _, 300)),
    "a total that holds the cache": ((1000, 200, 600, 100, _, 1900), (1700, 200, 600, 100, _)),
    "a total that holds the reasoning": ((1000, 200, _, _, 50, 1250), (1000, 250, _, _, 50)),
    "a total that holds both": ((1000, 200, 600, _, 50, 1850), (1600, 250, 600, _, 50)),
    "thinking only in the total": ((1000, 200, 600, _, _, 4200), (1000, 3200, 600, _, 3000)),
    "more than the reasoning, as Gemini's tool prompts": ((1000, 200, _, _, 50, 1280), (1030, 250, _, _, 50)),
    "cache above input, and in the total": ((10, 200, 600, _, _, 810), (610, 200, 600, _, _)),
    "no input": ((_, 200, _, _, _, 1200), (1000, 200, _, _, _)),
    "no output": ((1000, _, _, _, _, 1200), (1000, 200, _, _, _)),
    "a total alone": ((_, _, _, _, _, 1200), (_, _, _, _, _)),
    "a total below the sum": ((1000, 200, _, _, _, 7), (1000, 200, _, _, _)),
}
ANTHROPIC = {"anthropic": {"cacheReadInputTokens": 600, "cacheCreationInputTokens": 100}}
TTL = {"input_token_details": {"cache_creation": 0, "ephemeral_5m_input_tokens": 30, "ephemeral_1h_input_tokens": 70}}
BUCKETS = {"input": 900, "input_cache_read": 100, "output": 150, "output_reasoning": 50}
GEMINI = {"usage_metadata": {"candidates_token_count": 150, "total_token_count": 1200}}
# Versions and providers that no recording has: the span's name, its attributes, and the five counts.
SPELLINGS = {
    "Claude Code's bare names": (
        "claude_code.llm_request",
        {"input_tokens": 1000, "output_tokens": 200, "cache_read_tokens": 600, "cache_creation_tokens": 100},
        (1700, 200, 600, 100, _),
    ),
    "Vercel 4 on Anthropic": (
        "ai.generateText.doGenerate",
        {"ai.model.provider": "anthropic.messages", "ai.usage.promptTokens": 1000, "ai.usage.completionTokens": 200}
        | {"ai.response.providerMetadata": json.dumps(ANTHROPIC)},
        (1700, 200, 600, 100, _),
    ),
    "Langfuse's own buckets": (
        "x",
        {"langfuse.observation.usage_details": json.dumps(BUCKETS)},
        (1000, 200, 100, _, 50),
    ),
    "LangSmith, with writes by lifetime": (
        "x",
        {f"{U}input_tokens": 1000, "langsmith.metadata.usage_metadata": json.dumps(TTL)},
        (1000, _, _, 100, _),
    ),
    "ADK 1.5, whose output is the total": (
        "call_llm",
        {f"{U}input_tokens": 1000, f"{U}output_tokens": 1200, "gcp.vertex.agent.llm_response": json.dumps(GEMINI)},
        (1000, 200, _, _, 50),
    ),
    "ADK 2.0": (
        "call_llm",
        {f"{U}input_tokens": 1000, f"{U}output_tokens": 150, f"{U}experimental.reasoning_tokens": 50},
        (1000, 200, _, _, 50),
    ),
    "Langfuse, with audio": (
        "x",
        {"langfuse.observation.usage_details": '{"input": 7, "input_audio": 3, "output": 1, "total": 11}'},
        (10, 1, _, _, _),
    ),
    "Logfire on Anthropic's SDK": (
        "x",
        {"response_data": '{"usage": {"input_tokens": 9, "output_tokens": 1, "cache_read_input_tokens": 4}}'},
        (13, 1, 4, _, _),
    ),
    "JSON that was cut short": (
        "x",
        {f"{U}input_tokens": 5, "mlflow.chat.tokenUsage": '{"output_tokens": 1'},
        (5, _, _, _, _),
    ),
}


@pytest.fixture(scope="module")
def counted(new_site):
    site = new_site()
    spans = [
        ("x", {U + name: n for name, n in zip(NAMES, given, strict=True)} | {"session.id": case})
        for case, (given, _) in GAPS.items()
    ] + [(name, attributes | {"session.id": case}) for case, (name, attributes, _) in SPELLINGS.items()]
    site.drop(*(run(session_id=case, **dict(zip(NAMES, given, strict=True))) for case, (given, _) in GAPS.items()))
    site.load(
        *(export(span(1, None, {OPERATION: "chat"} | a, trace, name=name)) for trace, (name, a) in enumerate(spans, 1)),
        stream="otlp",
    )
    return {(row[0], row[1]): row[2:] for row in site.rows(f"select source, session_id, {COUNTS} from agent_runs")}


@pytest.mark.parametrize("case", GAPS)
def test_a_gap_in_the_counts_is_filled_in_every_stream(counted, case):
    assert counted["agent_runs", case] == counted["otlp", case] == GAPS[case][1]


@pytest.mark.parametrize("case", SPELLINGS)
def test_counts_are_read_as_their_producer_defines_them(counted, case):
    assert counted["otlp", case] == SPELLINGS[case][2]


@pytest.mark.slow
def test_the_var_for_cache_spares_emitters_that_are_known(site):
    site.set_vars(cache_tokens_are_additional=True)
    usage = {f"{U}input_tokens": 1000, f"{U}cache_read_tokens": 600}
    site.load(
        export(span(1, None, usage), scope="own"), export(span(1, None, usage, 2), scope="pydantic-ai"), stream="otlp"
    )
    assert site.column("select input_tokens from agent_runs order by trace_id") == [1600, 1000]


def test_an_unknown_cost_has_a_reason_and_advice_follows_it(site):
    site.seed("dim_models", PRICE_HEADER, "m,p,1,1")
    records = {
        "zeros": (run(model="m", input_tokens=0, output_tokens=0), None, "no_usage"),
        "unnamed": (run(input_tokens=5), None, "no_model"),
        "a failed call": (run(model="m", status="ERROR"), 0, None),
        "a failed run that did work": (run(model="m", status="ERROR", tool_calls=["x"]), None, "no_usage"),
        "a failed call that was billed": (run(model="m", status="ERROR", input_tokens=5), Decimal("0.005"), None),
    }
    advice = " ".join(site.load(*(record | {"event_id": case} for case, (record, *_) in records.items())).details())
    assert "3 runs unpriced" in advice
    assert "token counts or a cost for m" in advice
    assert "name no model" in advice
    assert "dim_models" not in advice
    found = site.rows("select event_id, cost_usd, unpriced_reason, is_unpriced from agent_runs")
    assert set(found) == {(case, cost, reason, bool(reason)) for case, (_, cost, reason) in records.items()}

    site.load(run(model="new", input_tokens=5))
    assert "add a row to seeds/dim_models.csv for new." in site.cli("status").stdout
    assert set(site.rows("select model, unpriced_reason from unpriced_models")) == {
        ("m", "no_usage"),
        (None, "no_model"),
        ("new", "no_price"),
    }


def test_a_records_error_type_is_a_class_and_never_its_text(site):
    errors = {
        "Error code: 429 - slow down": "rate_limit",
        "openai.RateLimitError: quota": "rate_limit",
        "Request timed out.": "timeout",
        "KeyError: 'a secret'": "KeyError",
        "HTTP 503 from upstream": "server_error",
        "status code 401": "client_error",
        "order 429 is a secret": "other",
        "hunter2": "other",
    }
    site.drop(run(event_id="fine", tool_calls=["x"]), run(event_id="status", status="timeout"))
    site.load(*(run(event_id=text, error_message=text, tool_calls=[{"name": "x", "error": text}]) for text in errors))
    assert dict(site.rows("select event_id, error_type from agent_runs")) == errors | {
        "fine": None,
        "status": "timeout",
    }
    of_tools = site.rows("select event_id, t.error_type from agent_tool_calls as t join agent_runs using (run_id)")
    assert dict(of_tools) == errors | {"fine": None}
