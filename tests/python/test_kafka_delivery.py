"""How Kafka's messages reach the inbox, which takes no broker to test."""

import json

import pytest

from agentmart.errors import AgentmartError
from agentmart.kafka import delivery
from agentmart.kafka.delivery import Message, Partition
from support import run


@pytest.mark.parametrize("fatal_step", range(1, 4))
def test_a_delivery_cut_short_at_any_step_is_harmless(site, monkeypatch, fatal_step):
    """The messages are equal and have no ids, and loaded files are deleted."""
    partition = Partition(site.home, "agent_runs", "cluster.topic.0", topic_id="")
    messages = [Message(offset, json.dumps(run()).encode()) for offset in range(4)]
    steps = iter(range(1, 9))

    def die_in_turn(_):
        if next(steps) == fatal_step:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(delivery, "sync", die_in_turn)
        with pytest.raises(KeyboardInterrupt):
            partition.deliver(messages[:2])
    for count in (3, 4, 4):
        partition.deliver(messages[:count])
        site.cli("load", "--after-load", "delete", "--quiet-for", 0)
    assert site.status()["records"]["kept"] == 4
    with pytest.raises(AgentmartError, match="made anew"):
        partition.resume(1, list)
    with pytest.raises(AgentmartError, match="made anew"):
        partition.deliver([Message(3, b"another")])
