"""However the spans of random traces arrive, the marts end the same, and as a plain walk of the trees says."""

import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spans import export, random_traces
from support import SOAK, core_cycle, marts_of


@pytest.mark.usefixtures("tiny_key_files")
@pytest.mark.soak
@settings(max_examples=40 if SOAK else 2, derandomize=not SOAK)
@given(seed=st.integers(0, 2**32))
def test_shuffled_split_and_resent_spans_give_the_same_marts(new_site, seed):
    rng, at_once, piecemeal = random.Random(seed), new_site(), new_site()
    spans, totals = random_traces(rng)
    at_once.load(export(*spans), stream="otlp")
    found = Counter()
    for trace, owner, tokens, tools in at_once.rows(
        "select trace_id, agent_id, input_tokens, tool_call_count from agent_runs"
    ):
        found.update({(int(trace, 16), owner, "tokens"): tokens or 0, (int(trace, 16), owner, "tools"): tools})
    assert +found == totals

    resent = rng.sample(spans, len(spans) // 3)
    arriving = rng.sample(spans + resent, len(spans + resent))
    for part in range(4):
        # Lines differ between the files, or one that starts as another ends would be taken for its continuation.
        piecemeal.drop(*(export(each, resource={"part": part}) for each in arriving[part::4]), stream="otlp")
        core_cycle(piecemeal) if rng.random() < 0.5 else piecemeal.load()
    piecemeal.load()
    assert marts_of(piecemeal) == marts_of(at_once)
    counts = at_once.status()["records"]
    assert piecemeal.status()["records"] == counts | {"loaded": len(arriving), "duplicates": len(resent)}
