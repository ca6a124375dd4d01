import pytest


@pytest.mark.slow
def test_verify_passes_whatever_the_users_prices_and_vars(site, tmp_path):
    site.seed("dim_models", "not,a,price,file")
    site.set_vars(window_minutes=1, filtered_statuses=[])
    result = site.cli("verify", "--docs", tmp_path / "docs")
    assert result.exit_code == 0
    assert "PASS agent_tool_calls: 7 rows" in result.stdout
    assert "agent_performance_metrics" in (tmp_path / "docs/index.html").read_text()


@pytest.mark.parametrize(
    "faults",
    [
        [
            ("rules/pricing.sql", "0) * prices.output", "0) * prices.input", "cost_usd: got 0.00462, expected 0.0087"),
            ("settings.sql", "'window_minutes': 5", "'window_minutes': 10", "window_end: got 2026-10-09 11:10:00"),
        ],
        [("settings.sql", "['HEALTHCHECK', 'EVAL']", "['HEALTHCHECK']", "8 rows, expected 7")],
    ],
    ids=["cost formula and window size", "status filter"],
)
@pytest.mark.slow
def test_verify_fails_on_a_broken_model(site, faults):
    for file, sound, broken, _ in faults:
        path = site.root / ".agentmart/macros" / file
        path.write_text(path.read_text().replace(sound, broken))
    result = site.cli("verify")
    assert result.exit_code == 1
    assert [message for *_, message in faults if message not in result.stdout] == []
