"""Records as people log them: providers' usage objects, the vars `fields` and `dimensions`, and what goes unread."""

import json
import re
import time
from decimal import Decimal

import pytest
import yaml

from spans import agent, chat, export, span
from support import COUNTS, REPO, dbt_succeeded, event, run

# Each provider's usage object, with the five counts that it means.
USAGE = {
    "OpenAI Chat Completions": (
        {"prompt_tokens": 900, "completion_tokens": 80, "total_tokens": 980}
        | {"prompt_tokens_details": {"cached_tokens": 600}, "completion_tokens_details": {"reasoning_tokens": 50}},
        (900, 80, 600, None, 50),
    ),
    "OpenAI Responses": (
        {"input_tokens": 900, "output_tokens": 80}
        | {"input_tokens_details": {"cached_tokens": 600}, "output_tokens_details": {"reasoning_tokens": 50}},
        (900, 80, 600, None, 50),
    ),
    "Anthropic": (
        {"input_tokens": 900, "output_tokens": 80, "cache_read_input_tokens": 600, "cache_creation_input_tokens": 70},
        (1570, 80, 600, 70, None),
    ),
    "Anthropic through LiteLLM": ({"prompt_tokens": 900, "cache_read_input_tokens": 600}, (900, None, 600, None, None)),
    "Gemini": (
        {"promptTokenCount": 900, "candidatesTokenCount": 80, "cachedContentTokenCount": 600, "thoughtsTokenCount": 50},
        (900, 130, 600, None, 50),
    ),
    "Gemini's Python SDK, with thoughts among the candidates": (
        {"prompt_token_count": 900, "candidates_token_count": 80, "thoughts_token_count": 50, "total_token_count": 980},
        (900, 80, None, None, 50),
    ),
}
PLACES = {
    "top": lambda usage: usage,
    "usage": lambda usage: {"usage": usage},
    "usageMetadata": lambda usage: {"usageMetadata": usage},
    "response": lambda usage: {"response": {"usage": usage}},
}
# Each record's fields, and some of its columns.
OUTCOMES = [
    *(
        ({"status": word}, {"is_success": True})
        for word in ("succeeded", "Done", "end_turn", 200, "204", "201 Created")
    ),
    *(({"status": word}, {"is_success": False}) for word in ("error", 500, "2000", "paused")),
    *(({"error": nothing}, {"is_success": True}) for nothing in (None, "", False, 0, {}, {"message": None, "code": 0})),
    ({"error": "boom"}, {"is_success": False, "error_type": "other"}),
    ({"error": True, "status": "ok"}, {"is_success": False}),
    ({"error": {"message": "slow down", "code": 429}}, {"error_type": "rate_limit"}),
    ({"error": {"type": "overloaded_error", "message": "x"}}, {"error_type": "overloaded_error"}),
    ({"success": False}, {"is_success": False}),
    ({"service_tier": "flex"}, {"service_tier": "flex"}),
    ({"usage": {"service_tier": "batch"}}, {"service_tier": "batch"}),
    ({"model": "claude-sonnet", "input_tokens": 1000, "cost_usd": 0, "cache_hit": True}, {"cost_usd": 0}),
    (
        {"model": "claude-sonnet", "input_tokens": 1000, "cost_usd": 0, "cache_hit": False},
        {"cost_usd": Decimal("0.003")},
    ),
    ({"tool_calls": [{"id": "c", "type": "function", "function": {"name": "f"}}]}, {"tool_call_count": 1}),
    ({"environment": "prod"}, {"environment": "prod"}),
    ({"metadata": {"environment": "prod"}}, {"environment": "prod"}),
    ({"deployment.environment.name": "prod"}, {"environment": "prod"}),
    ({"environment": {"KEY": "a secret"}}, {"environment": None}),
]


@pytest.fixture(scope="module")
def with_no_settings(new_site):
    site = new_site()
    site.drop(
        *(
            run(event_id=f"{name} {at}", **put(usage))
            for name, (usage, _) in USAGE.items()
            for at, put in PLACES.items()
        )
    )
    site.load(*(run(event_id=str(number), **fields) for number, (fields, _) in enumerate(OUTCOMES)))
    return site


@pytest.mark.parametrize("provider", USAGE)
def test_a_providers_usage_is_read_wherever_it_is(with_no_settings, provider):
    found = {row[0]: row[1:] for row in with_no_settings.rows(f"select event_id, {COUNTS} from agent_runs")}
    assert [found[f"{provider} {at}"] for at in PLACES] == [USAGE[provider][1]] * len(PLACES)


@pytest.mark.parametrize(("number", "case"), list(enumerate(OUTCOMES)))
def test_a_record_gives_these_columns(with_no_settings, number, case):
    (row,) = with_no_settings.dicts(f"from agent_runs where event_id = '{number}'")
    assert {column: row[column] for column in case[1]} == case[1]


def test_status_names_only_what_is_unknown_or_unread(with_no_settings, site):
    assert set(with_no_settings.rows("select name, value from unread_fields")) == {
        ("status", "2000"),
        ("status", "PAUSED"),
    }
    site.load(
        run(
            input_tokens=5, tokens_out=7, max_tokens=9, billing={"total_cost": 0.5}, exception="KeyError", status="fine"
        ),
        run(last_error=None, exception="", stderr_path="x"),
        run(exception="KeyError"),
    )
    printed = site.cli("status").stdout
    assert "1 run failed only for an unknown status: FINE. List any that is a success" in printed
    assert "names that are not read: exception, tokens_out, total_cost. Map them in the var fields" in printed


@pytest.mark.slow
def test_fields_and_dimensions_reach_history_rejected_records_spans_and_alerts(site):
    own = {"created_at": time.time(), "billing": {"tokens": {"in": 1000}}, "Model": "claude-sonnet", "elapsed": 1.25}
    site.drop(
        own | {"service": {"name": "nested"}, "owner": {"team": "blue"}, "user": {"id": 7}, "steps": [{"v": "p1"}]},
        own | {"service.name": "", "app": "second", "metadata": {"team": "red"}, "user": "jo", "env": "staging"},
        own | {"service.name": "dotted", "agent": "ignored", "elapsed": "long"},
    )
    site.drop(event(team="blue", cost_usd=1), stream="agent_traces")
    metadata = {"metadata": json.dumps({"owner": 1, "user_id": "u"}), "owner.team": "green"}
    resource = {"service.name": "traced", "deployment.environment.name": "prod"}
    site.load(
        export(span(1, None, metadata), span(2, 1, agent("a")), span(3, 2, chat(1000)), resource=resource),
        stream="otlp",
    )
    assert site.status()["records"]["rejected"] == 3

    fields = {
        "ts": "created_at",
        "agent": ["service.name", "app"],
        "input_tokens": "billing.tokens.in",
        "model": "Model",
    }
    fields |= {"latency_seconds": "elapsed", "team": "owner.team", "Group": "steps[0].v"}
    site.set_vars(fields=fields, dimensions=["environment", "user_id", "team", "Group"])
    site.seed(
        "alert_rules",
        "metric,threshold,team,environment",
        "daily_budget,0.001,*,staging",
        "p95_latency,1,*,",
        "daily_budget,0.001,blue,",
    )
    assert dbt_succeeded(site.dbt("build"))
    cost, dimensions = Decimal("0.003"), 'environment, user_id, team, "Group"'
    expected = [
        ("a", None, None, "blue", None, 1),
        ("nested", None, "7", "blue", "p1", cost),
        ("second", "staging", "jo", "red", None, cost),
        ("traced", "prod", "u", "green", None, cost),
    ]
    assert site.rows(f"select agent_id, {dimensions}, cost_usd from agent_runs order by 1") == expected
    assert site.rows(f"select agent_id, {dimensions}, total_cost_usd from daily_costs order by 1") == expected
    assert site.rows(f"select agent_id, {dimensions}, cost_usd from model_calls") == expected[-1:]
    assert site.value("select latency_ms from agent_runs where agent_id = 'nested'") == 1250
    assert site.value("select reason from rejected_records").startswith("latency_seconds (elapsed) is not a number")
    breaches = site.rows("select team, environment, observed from alerts where metric = 'daily_budget' order by all")
    assert breaches == [("blue", None, 0.003), ("blue", None, 1), ("red", "staging", 0.003)]
    assert "for all agents of all tenants with environment staging with team red" in site.cli("status").stdout


def documented_vars(page):
    return yaml.safe_load(re.search(r"```yaml\n(vars:[^`]*)```", (REPO / page).read_text())[1])["vars"]


def test_the_readmes_own_log_gives_cost_by_team(site):
    readme = (REPO / "README.md").read_text()
    site.set_vars(**documented_vars("README.md"))
    site.load(json.loads(re.search(r"```json\n([^`]*)```", readme)[1]))
    assert site.rows(re.search(r'query "(select team.*)"', readme)[1]) == [("support", Decimal("0.0087"))]


@pytest.mark.slow
def test_the_documented_fields_read_litellms_logging_payload(site):
    """LiteLLM 1.115's payloads for a call, a hit in its cache and a failure, without most unused keys."""
    usage = {"prompt_tokens": 2000, "completion_tokens": 300, "total_tokens": 2300}
    details = {
        "prompt_tokens_details": {"cache_write_tokens": 200, "cached_tokens": 600},
        "cache_read_input_tokens": 600,
    }
    keys = {"user_api_key_alias": "helpdesk", "user_api_key_team_alias": "support"}
    no_error = {"error_code": "", "error_class": "", "error_message": ""}
    call = {"id": "1", "status": "success", "startTime": 1798912541.75564, "endTime": 1798912542.262266} | usage
    call |= {"model": "claude-sonnet", "model_group": "", "session_id": "", "response_cost": 0.00903, "end_user": "jo"}
    call |= {
        "metadata": keys | {"usage_object": usage | details},
        "error_information": no_error,
        "cost_finalized": False,
    }
    hit = call | {"id": "2", "cache_hit": True, "response_cost": 0.0, "saved_cache_cost": 0.00903}
    failed = call | dict.fromkeys(usage, 0) | {"id": "3", "status": "failure", "response_cost": 0.0, "response": {}}
    failed |= {"metadata": {"usage_object": {}}, "error_str": "litellm.InternalServerError: AnthropicException"}
    failed |= {
        "error_information": {"error_code": "500", "error_class": "InternalServerError"},
        "call_type": "acompletion",
    }
    site.set_vars(**documented_vars("docs/records.md"))
    site.load(call, hit, failed)
    columns = "agent_id, team, user_id, latency_ms, cache_read_tokens, cache_write_tokens, cost_usd, error_type"
    assert site.rows(f"select {columns} from agent_runs order by event_id") == [
        ("helpdesk", "support", "jo", 507, 600, 200, Decimal("0.00903"), None),
        ("helpdesk", "support", "jo", 507, 600, 200, 0, None),
        ("acompletion", None, "jo", 507, None, None, 0, "InternalServerError"),
    ]
    assert site.rows("from unread_fields") == []


MISTAKES = {
    "There is no var dimentions. Did you mean dimensions?": {"dimentions": ["team"]},
    "There is no var timezone. Did you mean reporting_timezone?": {"timezone": "UTC"},
    "there is no field input_token. Did you mean input_tokens?": {"fields": {"input_token": "x"}},
    "model is already a column": {"dimensions": ["model"]},
    "first_seen is already a column": {"dimensions": ["first_seen"]},
    "a;b must be letters, digits and underscores": {"dimensions": ["a;b"]},
    "with no quotes in them": {"fields": {"agent": "it's"}},
}


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.slow
def test_a_mistake_in_the_vars_is_named_and_the_marts_go_on(site, first):
    for count, (message, values) in enumerate(list(MISTAKES.items())[first::2], 1):
        site.set_vars(**values)
        assert message in " ".join(site.load(run()).problems)
        assert site.value("select count(*) from agent_runs") == count
    (site.root / "models/mine.sql").write_text("select {{ var('window_minute') }} as x")
    site.set_vars(window_minute=1, my_own=2)
    assert dbt_succeeded(site.dbt("run", "--select", "settings", "mine"))


def test_a_time_far_ahead_sets_neither_freshness_nor_the_reports_period(site, tmp_path):
    site.load(run(), run(ts="2090-01-01 00:00:00"), run(ts=time.time() + 7200))
    assert site.status()["freshness"]["last_event_at"] == "2026-10-09T11:00:00Z"
    site.cli("report", "-o", tmp_path / "report.html")
    assert '"period":["2026-10-09 11:00","2026-10-09 11:05"]' in (tmp_path / "report.html").read_text()
