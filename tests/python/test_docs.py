"""The docs say what the product does."""

import re
from datetime import UTC, datetime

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


@pytest.mark.parametrize(("question", "answer"), list(zip(QUESTIONS, ANSWERS, strict=True)))
def test_each_question_gets_its_answer(site_with_answers, question, answer):
    assert site_with_answers.rows(QUESTIONS[question])[0][: len(answer)] == answer
