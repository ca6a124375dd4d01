"""Over the real protocol: librdkafka's built-in cluster on loopback, or the broker in AGENTMART_TEST_BROKERS."""

import json
import os
import random
import subprocess
import time
import uuid

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic

from agentmart.errors import AgentmartError
from agentmart.kafka import delivery
from agentmart.kafka.delivery import Message, Partition
from support import BIN, run, wait_for

SECRET = "hunter2-secret"


class Topic:
    def __init__(self, site):
        self.site, self.name, self.consumers = site, f"agentmart-{uuid.uuid4().hex}", []
        self.brokers = os.environ.get("AGENTMART_TEST_BROKERS")
        self.config = site.root / "kafka.properties"
        if self.brokers:
            admin = AdminClient({"bootstrap.servers": self.brokers})
            admin.create_topics([NewTopic(self.name, 3)])[self.name].result()
            self.producer = Producer({"bootstrap.servers": self.brokers})
        else:
            self.producer = Producer({"test.mock.num.brokers": 1})
            (broker,) = self.producer.list_topics(self.name, timeout=10).brokers.values()
            self.brokers = f"{broker.host}:{broker.port}"
        # So that a killed consumer's partitions move on soon. It is the least that brokers allow.
        self.config.write_text("# Tests\nsession.timeout.ms=6000\nheartbeat.interval.ms = 300\n")

    def send(self, value, partition=0):
        self.producer.produce(self.name, value, partition=partition)

    def command(self):
        place = ["--brokers", self.brokers, "--topic", self.name, "--group", self.name, "--stream", "agent_runs"]
        return ["kafka", *place, "--config", str(self.config), "--flush-seconds", "0.05"]

    def consume(self):
        self.consumers.append(subprocess.Popen([BIN / "agentmart", *self.command()], cwd=self.site.root))
        return self.consumers[-1]

    def lines(self):
        return sum(path.read_bytes().count(b"\n") for path in self.site.runs.glob("kafka/[!.]*"))


@pytest.fixture
def topic(site):
    topic = Topic(site)
    yield topic
    for consumer in topic.consumers:
        consumer.kill()
        consumer.wait()


def test_two_consumers_killed_twenty_times_deliver_each_message_once(site, topic):
    rng, sent = random.Random(8), 0
    consumers = [topic.consume(), topic.consume()]

    def keep_sending_until(condition):
        nonlocal sent
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline
            for _ in range(3):
                topic.send(json.dumps(run(input_tokens=sent)), sent % 3)
                sent += 1
            topic.producer.poll(0.01)

    for _ in range(20):
        # Each kill lands at a random moment while messages are being delivered.
        before = topic.lines()
        keep_sending_until(lambda before=before: topic.lines() > before)
        until = time.monotonic() + rng.uniform(0, 0.5)
        keep_sending_until(lambda until=until: time.monotonic() > until)
        victim = rng.randrange(2)
        assert consumers[victim].poll() is None
        consumers[victim].kill()
        consumers[victim] = topic.consume()
    topic.producer.flush()
    wait_for(lambda: topic.lines() >= sent, seconds=120)
    for consumer in consumers:
        consumer.terminate()
        consumer.wait(60)
    site.load()
    assert site.numbers() == list(range(sent))


def test_every_kind_of_message_is_accounted_for(site, topic):
    odd = [b"\x1f\x8b\xff not UTF-8", b"[{\n", b"not\nJSON", None, b" "]
    for value in (*odd, json.dumps(run(input_tokens=1), indent=2), json.dumps(run(input_tokens=1))):
        topic.send(value)
    topic.producer.flush()
    consumer = topic.consume()
    wait_for(lambda: topic.lines() == 7)
    consumer.terminate()
    assert consumer.wait(60) == 0
    assert site.load().records == {"loaded": 7, "kept": 2, "filtered": 0, "duplicates": 0, "rejected": 5}
    reasons = site.column("select reason from rejected_records order by record_id")
    words = ["UTF-8", "valid JSON", "valid JSON", "tombstone", "tombstone"]
    assert [word in reason for word, reason in zip(words, reasons, strict=True)] == [True] * 5


@pytest.mark.parametrize("line", [f"security.protocol={SECRET}", f"sasl.password {SECRET}", f"debug={SECRET}"])
def test_a_wrong_setting_is_named_but_its_value_is_not(site, topic, line):
    topic.config.write_text(line)
    result = site.process(*topic.command())
    assert result.returncode == 1
    assert "security.protocol" in result.stderr or "line 1" in result.stderr
    assert SECRET not in result.stderr + result.stdout


@pytest.mark.parametrize("fatal_step", range(1, 6))
def test_a_delivery_cut_short_at_any_step_is_harmless(site, monkeypatch, fatal_step):
    """The messages are equal and have no ids, and loaded files are deleted."""
    partition = Partition(site.home, "agent_runs", "cluster", "topic", 0)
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
        partition.resume(end_offset=1)
    with pytest.raises(AgentmartError, match="made anew"):
        partition.deliver([Message(3, b"another")])
