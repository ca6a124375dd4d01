from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from genai_prices.data_snapshot import get_snapshot

from agentmart.prices.catalogue import NoPriceError, rows_for
from support import PRICE_HEADER, run

USAGE = {"input_tokens": 9000, "output_tokens": 700, "cache_read_tokens": 5000, "cache_write_tokens": 1000}
TIMES = [datetime(year, month, 1, tzinfo=UTC) for year in (2024, 2025, 2026) for month in (3, 9, 12)]


def test_synced_prices_equal_the_librarys_own(site):
    names = sorted({model.id.lower() for provider in get_snapshot().providers for model in provider.models})
    # A spreadsheet's file, which has none of the optional columns and no last line end.
    mine = f"\ufeffPrices\r\n{PRICE_HEADER.replace(',', ';')};note\r\ngpt-4o;mine;9;9;agreed".encode()
    (site.home.seeds / "dim_models.csv").write_bytes(mine)
    site.load(*(run(ts=at.isoformat(), model=name, **USAGE) for name in names for at in TIMES))

    printed = site.cli("prices", "sync").stdout
    synced = (site.home.seeds / "dim_models.csv").read_bytes()
    assert synced.split(b"\r\n")[0:3:2] == mine.split(b"\r\n")[0:3:2]
    site.load()
    costs, sellers = {}, {provider.id: provider for provider in get_snapshot().providers}
    for model, provider, at, cost in site.rows(
        "select model, provider, event_ts, cost_usd from agent_runs where provider <> 'mine' and priced_as = model"
    ):
        name = model if sellers[provider].find_model(model) else model.partition("/")[2]
        theirs = calc_price(Usage(**USAGE), name, provider_id=provider, genai_request_timestamp=at).total_price
        assert float(cost) == pytest.approx(float(theirs), abs=1e-12), model
        costs.setdefault(model, set()).add(cost)
    assert len(costs) >= 200
    assert any(len(over_time) > 1 for over_time in costs.values())
    assert "gpt-4o-2024-05-13" in costs  # It had been priced as gpt-4o.
    for model in site.column("select model from unpriced_models"):
        assert f"Not added: {model}: " in printed

    assert "Added" not in site.cli("prices", "sync").stdout
    assert (site.home.seeds / "dim_models.csv").read_bytes() == synced


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        ("claude-sonnet-4-5-mini", "only the similar claude-sonnet-4-5"),
        ("deepseek-chat", "time of day"),
        ("whisper-1", "billed by"),
        ("in-house-8b", "not in the catalogue"),
    ],
)
def test_what_cannot_be_priced_says_why(model, reason):
    with pytest.raises(NoPriceError, match=reason):
        rows_for(model)


def test_a_regional_name_gets_the_regional_price():
    name = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
    theirs = calc_price(Usage(input_tokens=1000), name, provider_id="aws").total_price
    assert float(rows_for(name)[0]["input_price_per_1k"]) == float(theirs)
