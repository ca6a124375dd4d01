"""The docs say what the product does."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from support import PRICE_HEADER, REPO, run

QUESTIONS = dict(re.findall(r"## (.*)\n(?:.*\n)*?```sql\n([^`]*)```", (REPO / "docs/questions.md").read_text()))
# The start of each answer's first row, for the three runs below.
ANSWERS = [
    ("acme", "dear", 7.5),
    ("m", 8.5),
    ("slow", 900),
    ("slow", 1),
    ("dear", 7.5),
    ("cheap", 1),
    ("m", 0.5),
    ("acme", "long", 8.5),
    ("mystery", 1, 40),
    ("budget", "acme", None, 8.5),
]


@pytest.fixture(scope="module")
def site_with_answers(new_site):
    site = new_site()
    site.seed("dim_models", f"{PRICE_HEADER},cache_read_price_per_1k", "m,p,1,1,0.5")
    site.seed("alert_rules", "rule,metric,threshold,tenant_id", "budget,daily_budget,5,*")
    shared = {"ts": datetime.now(UTC).isoformat(), "tenant_id": "acme", "session_id": "long", "model": "m"}
    failed = {"status": "ERROR", "tool_calls": [{"name": "slow", "ms": 900, "error": True}]}
    site.load(
        run(**shared, **failed, agent="dear", input_tokens=8000, cache_read_tokens=1000),
        run(**shared, agent="cheap", input_tokens=1000, tool_calls=[{"name": "quick", "ms": 5}]),
        run(ts=shared["ts"], model="mystery", input_tokens=40),
    )
    return site


@pytest.mark.parametrize(("question", "answer"), list(zip(list(QUESTIONS)[:-3], ANSWERS, strict=True)))
def test_each_question_gets_its_answer(site_with_answers, question, answer):
    assert site_with_answers.rows(QUESTIONS[question])[0][: len(answer)] == answer


def test_the_readmes_first_run_shows_dollars_after_one_load(site):
    readme = (REPO / "README.md").read_text()
    site.load(re.search(r"echo '(.*)'", readme)[1])
    query, dollars = re.search(r'agentmart query "(.*)" +# \$([\d.]+)', readme).groups()
    assert site.cli("query", "--format", "csv", query).stdout.split()[1] == f"gpt-4o,{dollars}"
    assert float(dollars) == 1200 * 2.5 / 10**6


def test_the_recipes_for_month_end(site, tmp_path, monkeypatch):
    day = datetime.now(UTC).date().replace(day=1) - timedelta(days=1)
    dollar = {"ts": f"{day} 12:00:00", "model": "gpt-4o", "input_tokens": 400_000}
    site.seed("price_adjustments", "multiplier,tenant_id", "1.5,acme")
    site.load(
        run(**dollar, tenant_id="acme", environment="prod"),
        run(**dollar) | {"model": "gpt-4o-2024-08-06"},
        run(**dollar) | {"ts": datetime.now(UTC).isoformat()},
    )
    (tmp_path / "invoice.csv").write_text(f"date,model,cost_usd\n{day},GPT-4o,1\n{day},gpt-4o,0.5\n{day},o3,2\n")
    monkeypatch.chdir(tmp_path)
    assert [site.rows(sql) for sql in list(QUESTIONS.values())[-3:]] == [
        [("acme", 1, 0.5, 1.5, 400_000, 0), ("default", 1, 0, 1, 400_000, 0)],
        [("prod", 1.5, 0.6, 0), ("unassigned", 1, 0.4, 0)],
        [(day, "gpt-4o-2024-08-06", None, 1, -1, 0), (day, "o3", 2, None, 2, None)],
    ]
