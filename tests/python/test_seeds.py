"""Seeds as people save them."""

from decimal import Decimal

import pytest

from agentmart import seeds
from agentmart.home import Home
from support import PRICE_HEADER, run

HEADER = f"{PRICE_HEADER},valid_from"
CLEAN = f"{HEADER}\nm,p,0.0003,15,2026-01-31\n"
SAME = {
    "excel": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": HEADER.replace(",", ";") + "\nm;p;0,0003;15,00;31.01.2026\n",
    "tabs": CLEAN.replace(",", "\t"),
    "title and empty rows": f"Model prices, 2026\n,,,,\n\n{HEADER},,\n,,,,\nm,p,0.0003,15,2026-01-31,,\n,,,,\n",
    "case and spaces": (
        "Model, PROVIDER, Input Price per 1K, output_price_per_1k, Valid From\n M , p,3E-04,$15,1/31/2026"
    ),
    "reordered": "valid_from,output_price_per_1k,input_price_per_1k,provider,model\n31 Jan 2026,15,.0003,p,m\n",
    "midnight": CLEAN.replace("01-31", "01-31 00:00:00"),
}
WRONG = {
    f"{HEADER}\nm,p,1,1\nM,p,2,2": "line 3: line 2 already has this model",
    f"{HEADER}\nm,p,1,1,2026-01-31\n\nm,p,2,2,31/01/2026": "line 4: line 2 already has this model and valid_from",
    f"{HEADER}\nm,p,-1,1": "line 2: input_price_per_1k '-1' is negative",
    f"{HEADER}\nm,p,1,n/a": "line 2: output_price_per_1k 'n/a' is not a number",
    f"{HEADER}\nm,p,NaN,1": "is not a number",
    f'{HEADER}\nm,p,"1,500",1': "is ambiguous",
    f"{HEADER}\nm,p,,1": "line 2: input_price_per_1k is empty",
    f"{HEADER}\nm,p,1,1,01/02/2026": "valid_from '01/02/2026' is ambiguous",
    f"{HEADER}\nm,p,1,1,March 2026": "is ambiguous",
    f"{HEADER}\nm,p,1,1,2026-01-31 12:00": "has a time of day",
    f"{PRICE_HEADER}\nm,p,0,003,0,015": "line 2: the row has more cells than the header",
    f"{PRICE_HEADER},above_input_tokens\nm,p,1,1,200000": "line 2: this is a long-context tier",
    "model,provider,input_price_per_1k\nm,p,1": "line 1: the column output_price_per_1k is missing",
    f'{PRICE_HEADER},note\nm,p,1,1,"a deal\nn,p,2,2': "line 2: a quoted cell does not end",
    f'{PRICE_HEADER},note\nm,p,1,1,"a deal\nn,p,2,2,"another"\n': "line 2: a quoted cell does not end",
    f"{PRICE_HEADER},Model\nm,p,1,1,n": "two columns are named model",
    f"{PRICE_HEADER}\nm,caf\udce9,1,1": "line 2: this is not UTF-8",
    "": "the column model is missing",
}


def read(folder, text):
    (folder / "seeds").mkdir(exist_ok=True)
    (folder / "seeds/dim_models.csv").write_bytes(text.encode(errors="surrogateescape"))
    return seeds.read(Home.at(folder), "dim_models")


@pytest.mark.parametrize("form", SAME)
def test_a_saved_form_reads_as_the_clean_file(tmp_path, form):
    (row,) = read(tmp_path, SAME[form]).rows
    assert [value for value in row.values() if value] == ["m", "p", "0.0003", "15", "2026-01-31"]


@pytest.mark.parametrize("text", WRONG, ids=ascii)
def test_a_mistake_is_reported_with_its_line(tmp_path, text):
    with pytest.raises(seeds.SeedError, match=WRONG[text]):
        read(tmp_path, text)


def test_a_remark_may_run_over_several_lines(tmp_path):
    seed = read(tmp_path, f'{PRICE_HEADER},note\r\nm,p,1,1,"a ""deal"",\nuntil May"\r\nn,p,2,2\r\n')
    assert [row["note"] for row in seed.rows] == ['a "deal",\nuntil May', None]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("daily_budget;1.500", "is ambiguous"),
        ("daily_budget;$1.500", "is ambiguous"),
        ("monthly_budget;80%", "not a percentage"),
    ],
)
def test_a_limit_that_could_be_misread_is_refused(tmp_path, rule, message):
    (tmp_path / "seeds").mkdir()
    (tmp_path / "seeds/alert_rules.csv").write_text(f"metric;threshold\nerror_rate;5%\nwindow_cost;0.125\n{rule}\n")
    with pytest.raises(seeds.SeedError, match=f"^seeds/alert_rules.csv line 4: .*{message}"):
        seeds.read(Home.at(tmp_path), "alert_rules")


def test_reordered_and_added_columns_reprice_history(site):
    site.load(run(model="claude-sonnet", input_tokens=1000, output_tokens=10))
    site.seed(
        "dim_models",
        "output_price_per_1k,note,model,input_price_per_1k,provider",
        "2,it's,claude-sonnet,0.0003,x",
    )
    before = (site.home.seeds / "dim_models.csv").read_bytes()
    site.load()
    assert site.rows("select cost_usd, provider from agent_runs") == [(Decimal("0.0203"), "x")]
    assert (site.home.seeds / "dim_models.csv").read_bytes() == before


def test_a_broken_seed_changes_no_number_and_loading_goes_on(site):
    priced = run(model="claude-sonnet", input_tokens=1000)
    site.load(priced)
    site.seed("dim_models", PRICE_HEADER, "claude-sonnet,x,1,1", "claude-sonnet,x,2,2")
    site.drop(priced)
    result = site.cli("load")
    assert result.exit_code == 1
    assert "seeds/dim_models.csv line 3" in result.stderr
    assert site.column("select cost_usd from agent_runs") == [Decimal("0.003")] * 2
    assert site.cli("status", "--check").exit_code == 1
