"""The report, in a real browser where there is one."""

import json
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from support import run

HOSTILE = "</script><b>x"
BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@pytest.fixture(scope="module")
def filled(new_site):
    site = new_site()
    site.seed("alert_rules", "metric,threshold,tenant_id", "error_rate,0.1,*", "daily_budget,0")
    mine = {"tenant_id": "acme", "model": "claude-sonnet", "session_id": HOSTILE}
    theirs = {"tenant_id": "rival", "agent": "rival-agent", "model": "rival-model", "session_id": "rival-session"}
    site.drop(
        run(**mine, ts="2026-10-08 11:00:00", agent="calm", cost_usd=4, latency_ms=100),
        run(**mine, agent="calm", cost_usd=2, latency_ms=100),
        run(**mine, agent="calm", cost_usd=3, latency_ms=200, status="ERROR", ts="2026-10-09 15:00:00"),
        run(**mine, agent=HOSTILE, cost_usd=5, latency_ms=3000, tool_calls=[{"name": HOSTILE, "ms": 5, "error": 1}]),
        run(**theirs, status="ERROR", trace_id="rival-trace", tool_calls=[{"name": "rival-tool", "ms": 1}]),
    )
    (site.runs / "rival.jsonl").write_text("rival\n")
    site.load()
    return site


def write(site, tmp_path, *options):
    result = site.cli("report", "--output", tmp_path / "report.html", *options)
    assert result.exit_code == 0, result.stderr
    return tmp_path / "report.html"


def figures_in(path):
    return re.search(r'<script id="data"[^>]*>(.*?)</script>', path.read_text())[1]


@pytest.fixture
def visit():
    if not BROWSER:
        pytest.skip("no Chromium is installed")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=BROWSER) as browser:
        page, faults = browser.new_page(viewport={"width": 390, "height": 800}), []
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))
        yield lambda path: page.goto(path.as_uri()) and page
        assert faults == []


def test_charts_filter_and_headlines_on_a_phone(filled, tmp_path, visit):
    page = visit(write(filled, tmp_path, "--since", "2026-10-09", "--until", "2026-10-10"))
    # The 95th percentile of 100, 200 and 3,000 is 200 + 0.9 * 2,800.
    assert page.locator(".figure").all_inner_texts() == ["≥ $10.00", "4", "50.0%", "2.72 s"]
    in_marts = "select sum(total_cost_usd), sum(total_traces) from agent_performance_daily where day(event_date) = 9"
    assert filled.rows(in_marts) == [(10, 4)]
    assert "150.0% from $4.00" in page.inner_text("#headlines")
    assert "the cost of 1 of 4 runs" in page.inner_text("#incomplete")
    for chart in ("by-agent", "by-model", "latency", "errors"):
        assert page.locator(f"#{chart} .trace").count() > 0
    assert sorted(page.locator("#by-agent .legendtext").all_text_contents()) == [HOSTILE, "calm"]
    assert HOSTILE in page.inner_text("#failing-tools")
    assert page.locator("b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    page.select_option("#agent", label="calm")
    assert page.locator(".figure").all_inner_texts() == ["$5.00", "2", "50.0%", "195 ms"]
    assert page.locator("#by-agent .legendtext").all_text_contents() == ["calm"]
    assert page.locator("#incomplete").is_hidden()
    page.hover("#errors .trace .point >> nth=0", force=True)
    assert "of 1 runs" in page.wait_for_selector("#errors .hoverlayer .legend").text_content()


def test_an_empty_home_says_what_to_do(site, tmp_path, visit):
    assert "no runs yet" in visit(write(site, tmp_path)).inner_text("#empty")


def test_a_tenants_report_holds_nothing_of_another(filled, tmp_path):
    assert "rival-tool" in figures_in(write(filled, tmp_path))
    text = figures_in(write(filled, tmp_path, "--tenant", "acme"))
    assert "rival" not in text
    figures = json.loads(text)
    assert figures["views"][0]["now"]["total_traces"] == 4
    assert [alert["tenant_id"] for alert in figures["alerts"]] == ["acme"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--tenant", "nobody' or true --"), "has no runs"),
        (("--since", "last week"), "Write 2026-10-09"),
        (("--since", "2026-10-09", "--until", "2026-10-01"), "must be earlier"),
    ],
)
def test_a_wrong_option_is_named(filled, tmp_path, options, message):
    assert message in filled.cli("report", "--output", tmp_path / "report.html", *options).stderr
