"""Discounts and markups in price_adjustments.csv."""

import pytest

from spans import chat, export, span
from support import NO_TESTS, dbt_succeeded, run

ADJUSTMENTS = [
    "multiplier,provider,model,tenant_id,service_tier,valid_from",
    "0.7,openai",
    "0.9,openai",
    "0.8,OpenAI,,,,2026-11-01",
    "2,,,acme",
    "0.5,*,gpt-4o,,flex",
    "0.25,bedrock",
]


@pytest.mark.parametrize("by", ["load", pytest.param("dbt", marks=pytest.mark.slow)])
def test_adjustments_multiply_and_reach_history(site, by):
    tokens = {"model": "gpt-4o-2024-08-06", "input_tokens": 400_000}  # One dollar.
    records = {
        "the later of two equal rows": (run(**tokens), 0.9),
        "from a later date": (run(**tokens, ts="2026-11-01 00:00:00"), 0.8),
        "for a tenant too": (run(**tokens, tenant_id="acme"), 1.8),
        "for a model and tier too": (run(**tokens, service_tier="Flex"), 0.45),
        "a reported cost": (run(cost_usd=1, tenant_id="acme"), 2),
        "another word for a seller": (run(model="amazon.nova-pro-v1:0", input_tokens=1_250_000), 0.25),
        "no row": (run(model="claude-haiku", input_tokens=1_250_000), 1),
    }
    site.drop(export(span(1, None, chat(400_000, "gpt-4o", {"session.id": "a span"}))), stream="otlp")
    site.load(*(record | {"session_id": case} for case, (record, _) in records.items()))
    site.seed("price_adjustments", *ADJUSTMENTS)
    if by == "load":
        assert "repriced 4 models in all: $7.00 to $7.10 (+$0.100000)" in site.load().repriced
    else:
        assert dbt_succeeded(site.dbt("build", *NO_TESTS))
    expected = {case: cost for case, (_, cost) in records.items()} | {"a span": 0.9}
    assert dict(site.rows("select session_id, cost_usd::double from agent_runs")) == expected
    assert dict(site.rows("select session_id, total_cost_usd::double from agent_sessions")) == expected
    assert site.rows("select sum(list_cost_usd), sum(total_cost_usd)::double from daily_costs") == [(8, 8.1)]


def test_an_adjustment_with_a_limit_that_is_not_read_is_refused(site):
    site.seed("price_adjustments", "multiplier,tenant,notes", "0.5,acme,agreed")
    (problem,) = site.load(run(cost_usd=1)).problems
    assert problem.startswith("seeds/price_adjustments.csv line 2: tenant is not one of")
    assert site.value("select cost_usd from agent_runs") == 1
