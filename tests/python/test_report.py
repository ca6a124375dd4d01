"""The report, in a real browser where there is one."""

import json
import re
import shutil
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import sync_playwright

from support import run

HOSTILE = "</script><b>x"
BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


LONG = "accounts/a-company-with-a-long-name/deployments/" * 2


def every(minutes, since, until, **fields):
    """Runs at times in UTC, in 2026."""
    at, end = (datetime.fromisoformat(f"2026-{text}") for text in (since, until))
    while at < end:
        yield run(ts=str(at), **fields)
        at += timedelta(minutes=minutes)


def outages():
    """A tool that fails often and harmlessly, and two outages by another, of a tenant too small to breach a rule."""
    flaky, down = {"name": "flaky", "error": True}, {"name": "orders", "error": "TimeoutError: down"}
    yield from every(30, "10-05 00:00", "10-10 00:00", tenant_id="small", agent="shop", tool_calls=[flaky], cost_usd=0)
    for day in ("10-05", "10-09"):
        stretch = (f"{day} 10:01", f"{day} 10:20")
        failed = {"error": "timeout", "tool_calls": [down], "trace_id": f"outage-{day}", "cost_usd": 0}
        yield from every(2, *stretch, tenant_id="small", agent="shop", **failed)
    yield from every(0.1, "10-09 10:00", "10-09 10:20", tenant_id="large", agent="shop", cost_usd=1)


@pytest.fixture(scope="module")
def filled(new_site):
    """Each tenant is a case. The reporting zone is two hours ahead of UTC until 25 October, and then one."""
    site = new_site()
    site.set_vars(reporting_timezone="Europe/Berlin", dimensions=["team"])
    site.seed(
        "alert_rules",
        "rule,metric,threshold,tenant_id,agent_id",
        "Promise to acme and rival,error_rate,0.1,*,calm",
        "Shop,error_rate,0.3,,shop",
        "All spend,daily_budget,100000",
        "Slow,p95_latency,5000",
        "Only one's,error_rate,0.5,one,shared",
    )
    site.seed("agent_definitions", "agent_id,agent_name,tenant_id", "bot,Red's bot,red", "bot,Blue's bot,blue")
    mine = {"tenant_id": "acme", "model": "claude-sonnet", "session_id": HOSTILE}
    theirs = {"tenant_id": "rival", "agent": "rival-agent", "model": "rival-model", "session_id": "rival-session"}
    site.drop(
        run(**mine, ts="2026-10-08 11:00:00", agent="calm", cost_usd=4, latency_ms=100),
        run(**mine, agent="calm", cost_usd=2, latency_ms=100, team="a"),
        run(**mine, agent="calm", cost_usd=3, latency_ms=200, status="ERROR", ts="2026-10-09 15:00:00", team="a"),
        run(**mine, agent=HOSTILE, cost_usd=5, latency_ms=3000, tool_calls=[{"name": HOSTILE, "ms": 5, "error": 1}]),
        run(**theirs, status="ERROR", trace_id="rival-trace", tool_calls=[{"name": "rival-tool", "ms": 1}]),
        *outages(),
    )
    for monday in (7, 14, 21):
        for day in range(monday, monday + 5):
            site.drop(*every(60, f"09-{day:02} 07:00", f"09-{day:02} 15:00", tenant_id="office", cost_usd=12))
    site.drop(
        *every(60, "09-07 22:00", "09-15 22:00", tenant_id="eight-days", cost_usd=1),
        *every(60, "09-07 22:00", "09-09 08:00", tenant_id="so-far", cost_usd=1),
        *every(5, "10-24 20:00", "10-25 04:00", tenant_id="clocks", cost_usd=1),
        # From 10 runs of 1,000 tokens at $1, to 20 of 3,000 at $4.50.
        *every(6, "08-03 10:00", "08-03 11:00", tenant_id="growth", model="cheap", input_tokens=1000, cost_usd=1),
        *every(3, "08-10 10:00", "08-10 11:00", tenant_id="growth", model="dear", input_tokens=3000, cost_usd=4.5),
        *every(1, "06-01 10:00", "06-01 10:10", tenant_id="one", agent="shared", status="ERROR"),
        *every(1, "06-01 10:00", "06-01 12:00", tenant_id="two", agent="shared", status="ERROR"),
        *every(0.1, "06-02 10:00", "06-02 10:05", tenant_id="one", agent="quick", latency_ms=100),
        *every(0.5, "06-02 10:00", "06-02 10:05", tenant_id="two", agent="quick", latency_ms=9000),
        run(ts="2026-06-02 10:00:00", tenant_id="one", agent="rare", latency_ms=60_000),
        run(ts="2026-07-01 11:00:00", tenant_id="red", agent="bot", cost_usd=7),
        run(ts="2026-07-01 11:00:00", tenant_id="blue", agent="bot", cost_usd=3),
        *(
            run(ts="2026-07-01 11:00:00", model=f"{LONG}{n:02}", input_tokens=n, tool_calls=[{"name": LONG, "ms": 0}])
            for n in range(12)
        ),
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


@pytest.fixture(scope="module")
def browser():
    if not BROWSER:
        pytest.skip("no Chromium is installed")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=BROWSER) as browser:
        yield browser


@pytest.fixture
def visit(browser, filled, tmp_path):
    """Opens a report at a phone's width."""
    page, faults = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))
    yield lambda *options, of=filled: page.goto(write(of, tmp_path, *options).as_uri()) and page
    page.close()
    assert faults == []


def cells(page, selector):
    return [row.split("\t") for row in page.locator(f"{selector} tr").all_inner_texts()[1:]]


def cut_off(page, width):
    """The text that runs past its box or past the page."""
    return page.evaluate(
        """width => [...document.querySelectorAll("td, th, dd, h3, p, .legend span, .plot .main-svg")]
            .filter(node => node.getBoundingClientRect().right > Math.min(
                width, (node.closest(".card") ?? document.body).getBoundingClientRect().right
            ) || (node.tagName !== "svg" && node.scrollWidth > node.clientWidth + 1))
            .map(node => node.textContent)""",
        width,
    )


def test_headlines_charts_and_a_filter_that_follows_back(visit):
    page = visit("--tenant", "acme", "--since", "2026-10-09", "--until", "2026-10-10")
    # The 95th percentile of 100, 200 and 3,000 is 200 + 0.9 * 2,800.
    everyone = ["$10.00", "3", "66.7%", "2.72 s"]
    assert page.locator(".figure").all_inner_texts() == everyone
    assert "150.0% from $4.00" in page.inner_text("#headlines")
    for chart in ("by-agent", "by-model", "latency", "errors"):
        assert page.locator(f"#{chart} .trace").count() > 0
    assert page.locator("#by-agent .legend span").all_inner_texts() == [HOSTILE, "calm"]
    assert HOSTILE in page.inner_text("#failing-tools")
    assert page.locator("b").count() == 0

    page.select_option("#agent", label="calm")
    calm = ["$5.00", "2", "50.0%", "195 ms"]
    assert page.locator(".figure").all_inner_texts() == calm
    page.hover("#errors .trace .point >> nth=0", force=True)
    assert "of 1 runs" in page.wait_for_selector("#errors .hoverlayer .legend").text_content()
    page.goto("about:blank")
    for name, figures in (("calm", calm), ("All 2 agents", everyone)):
        page.go_back()
        assert page.inner_text("#agent option:checked") == name
        assert page.locator(".figure").all_inner_texts() == figures


@pytest.mark.parametrize(
    ("options", "spend"),
    [
        (["--tenant", "office"], "$480.00\nunchanged from $480.00"),
        (["--tenant", "office", "--since", "2026-09-21", "--until", "2026-09-26"], "$480.00\nunchanged from $480.00"),
        (["--tenant", "office", "--since", "2026-09-14", "--until", "2026-09-15"], "$96.00\nunchanged from $96.00"),
        (["--tenant", "office", "--until", "2026-09-12"], "$480.00\nnothing to compare with"),
        (["--tenant", "eight-days"], "$168.00\nnothing to compare with"),
        (["--tenant", "so-far", "--since", "2026-09-09", "--until", "2026-09-10"], "$10.00\nunchanged from $10.00"),
    ],
)
def test_like_is_compared_with_like(visit, options, spend):
    assert visit(*options).inner_text("#headlines .card") == f"Spend\n{spend}"


def test_it_says_who_cost_most_and_what_drove_the_change(visit):
    page = visit("--tenant", "growth", "--since", "2026-08-10")
    summary = page.inner_text("#summary")
    assert "The costliest model was dear, at $90.00 (100.0%)" in summary
    # Ten more runs at $1; 40,000 more tokens at $0.001; and 60,000 tokens that each cost $0.0005 more.
    assert "rose by $80.00, driven by more tokens a run (+$40.00)" in summary
    assert "dearer models (+$30.00) and more runs (+$10.00)" in summary
    assert cells(page, "[data-ranking=model]") == [
        ["dear", "$90.00", "100.0%", "new"],
        ["cheap", "$0.00", "0.0%", "▼\xa0100.0%"],
    ]


def test_names_stay_whole_and_apart_and_every_list_opens(visit):
    page = visit("--since", "2026-07-01", "--until", "2026-07-02")
    assert [row[:3] for row in cells(page, "[data-ranking=agent]")[:2]] == [
        ["Red's bot", "$7.00", "70.0%"],
        ["Blue's bot", "$3.00", "30.0%"],
    ]
    assert cells(page, "#slow-tools") == [[LONG, "12", "0 ms"]]
    page.click("#unpriced button")
    unpriced = [row[0].split("\n")[:2] for row in cells(page, "#unpriced")]
    assert unpriced[0] == [f"{LONG}00", "No tokens are reported. Have the producer send token counts or a cost."]
    assert unpriced[1:] == [
        [f"{LONG}{n:02}", "No price is known. Add a row to seeds/dim_models.csv."] for n in range(1, 12)
    ]
    assert cut_off(page, 390) == []


def test_each_outage_shows_with_its_own_cause_on_a_phone_on_paper_and_in_the_dark(visit):
    page = visit("--tenant", "small")
    later, earlier = page.locator(".incident").all_inner_texts()
    assert later.startswith("Outage: shop, tenant small")
    assert earlier.startswith("Error rate: shop, tenant small")
    for text, day in ((later, "10-09"), (earlier, "10-05")):
        for part in (f"2026-{day} 12:00 to 12:20", "timeout in 10 runs", "orders in 10 of 10 calls", f"outage-{day}"):
            assert part in text
    assert [row[:3] for row in cells(page, "#failing-tools")] == [["orders", "20", "20"], ["flaky", "0", "240"]]
    assert page.inner_text("#total_cost_usd") == "$0.00"
    assert "Not known" not in page.text_content("#by-agent")
    assert cut_off(page, 390) == []

    def background():
        return page.evaluate("getComputedStyle(document.querySelector('.card')).backgroundColor")

    page.emulate_media(color_scheme="dark")
    assert background() == "rgb(26, 32, 41)"
    page.set_viewport_size({"width": 703, "height": 1000})  # A4, within its margins. Letter is wider.
    page.emulate_media(media="print")
    page.wait_for_selector("#latency .main-svg[width='310']")
    assert (background(), cut_off(page, 703), page.locator("#filter").is_hidden()) == ("rgb(255, 255, 255)", [], True)
    assert page.locator(".incident").all_inner_texts()[0].split() == later.split()


def test_one_tenants_breach_neither_hides_nor_invents_anothers(filled, tmp_path):
    def incidents(*options):
        found = json.loads(figures_in(write(filled, tmp_path, "--until", "2026-06-03", *options)))["incidents"]
        return {(each["metric"], each["tenant"], each["until"][11:]) for each in found}

    assert incidents() == {
        ("error_rate", "one", "12:10"),
        ("error_rate", "two", "14:00"),
        ("p95_latency", None, "12:05"),
    }
    assert incidents("--tenant", "one") == {("error_rate", "one", "12:10")}
    assert incidents("--tenant", "two") == {("error_rate", "two", "14:00"), ("p95_latency", "two", "12:05")}


def test_the_hour_that_occurs_twice_is_drawn_twice(visit):
    page = visit("--tenant", "clocks")
    x, y = page.evaluate("(({x, y}) => [x, y])(document.querySelector('#by-agent .plot').data[0])")
    assert (len(set(x)), set(y)) == (96, {1})
    assert {"2026-10-25 02:30 CEST", "2026-10-25 02:30 CET"} <= set(x)


def test_a_home_with_no_runs_or_no_rules_says_so(site, visit):
    assert "no runs yet" in visit(of=site).inner_text("#empty")
    site.load(run())
    assert "No alert rules are set" in visit(of=site).inner_text("#incidents")


@pytest.mark.parametrize(("option", "runs"), [(("--tenant", "acme"), 4), (("--where", "Team=a"), 2)])
def test_a_report_on_some_runs_holds_nothing_of_others(filled, tmp_path, option, runs):
    assert "rival-tool" in figures_in(write(filled, tmp_path, "--since", "2026-10-08"))
    text = figures_in(write(filled, tmp_path, *option))
    assert not re.search("rival|small|large|shop", text)
    figures = json.loads(text)
    assert figures["views"][0]["now"]["total_traces"] == figures["sessions"][0]["total_traces"] == runs
    assert [(each["tenant"], each["worst"]) for each in figures["incidents"]] == [("acme", 1)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--tenant", "nobody' or true --"), "No run has the tenant_id"),
        (("--where", "colour=red"), "Use one of tenant_id, team"),
        (("--where", "team"), "NAME=VALUE"),
        (("--since", "last week"), "Write 2026-10-09"),
        (("--since", "2026-10-09", "--until", "2026-10-01"), "must be earlier"),
        (("--since", "2026-10-09", "--until", "2026-10-09"), "use --until 2026-10-10"),
    ],
)
def test_a_wrong_option_is_named(filled, tmp_path, options, message):
    assert message in filled.cli("report", "--output", tmp_path / "report.html", *options).stderr
