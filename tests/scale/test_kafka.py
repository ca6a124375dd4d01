"""`agentmart kafka`, on a real broker, over TLS with SASL."""

import json
import random
import shutil
import signal
import subprocess
import time
import uuid
from contextlib import suppress

import pytest
from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import NewTopic

from agentmart.home import Home
from broker import PASSWORD, Broker
from collector import collecting
from spans import chat, export, span, to_protobuf
from support import BIN, Site, post, run, wait_for


class Topic:
    def __init__(self, site, broker):
        self.site, self.broker, self.name, self.consumers = site, broker, f"agentmart-{uuid.uuid4().hex}", []
        self.config, self.log = (site.root.parent / name for name in ("kafka.properties", "kafka.log"))
        short = "session.timeout.ms=3000\nheartbeat.interval.ms=300\n"  # A killed consumer's partitions soon move on.
        self.config.write_text(f"# Tests\n{broker.client_settings}{short}")

    def create(self, partitions=3, **options):
        def is_created():
            with suppress(KafkaException):  # Its namesake may still be going.
                return not self.broker.admin.create_topics([NewTopic(self.name, partitions, **options)])[
                    self.name
                ].result()

        wait_for(is_created)
        self.producer = Producer({"bootstrap.servers": self.broker.address, "enable.idempotence": True, "log_level": 0})
        return self

    def create_again(self):
        self.broker.admin.delete_topics([self.name])[self.name].result()
        self.create()

    def send(self, value, partition=0, key=None):
        self.producer.produce(self.name, value, key, partition)

    def send_numbers(self, numbers, partition=0):
        for number in numbers:
            self.send(json.dumps(run(input_tokens=number)), partition)
        assert self.producer.flush(60) == 0

    def send_in_a_transaction(self, numbers, is_aborted=False):
        self.producer = Producer({"bootstrap.servers": self.broker.address, "transactional.id": uuid.uuid4().hex})
        self.producer.init_transactions(60)
        self.producer.begin_transaction()
        self.send_numbers(numbers)
        (self.producer.abort_transaction if is_aborted else self.producer.commit_transaction)(60)

    def command(self, stream="agent_runs"):
        place = ["--brokers", self.broker.secure_address, "--topic", self.name, "--group", self.name]
        return ["kafka", *place, "--stream", stream, "--config", str(self.config), "--flush-seconds", "0.05"]

    def consume(self, stream="agent_runs"):
        with self.log.open("a") as log:
            command = [BIN / "agentmart", *self.command(stream)]
            self.consumers.append(subprocess.Popen(command, cwd=self.site.root, stderr=log))
        return self.consumers[-1]

    def consume_until(self, lines, stream="agent_runs"):
        consumer = self.consume(stream)
        wait_for(lambda: self.lines() >= lines or consumer.poll() is not None, seconds=120)
        consumer.terminate()
        assert consumer.wait(60) == 0, self.log.read_text()

    def lines(self):
        return sum(path.read_bytes().count(b"\n") for path in self.site.home.inbox.glob("*/kafka/[!.]*"))

    def loaded(self):
        self.site.load()
        return self.site.numbers()


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("broker")) as broker:
        yield broker


@pytest.fixture
def unmade(site, broker):
    topic = Topic(site, broker)
    yield topic
    for consumer in topic.consumers:
        consumer.kill()
        consumer.wait()
    if topic.log.exists():
        print(topic.log.read_text())
        assert PASSWORD not in topic.log.read_text()
        assert "Traceback" not in topic.log.read_text()


@pytest.fixture
def topic(unmade):
    return unmade.create()


def test_each_message_counts_once_through_twenty_kills_rebalances_and_a_restart(site, topic):
    rng, sent = random.Random(8), 0
    consumers = [topic.consume(), topic.consume()]

    def keep_sending_until(condition):
        nonlocal sent
        deadline = time.monotonic() + 180
        while not condition():
            assert time.monotonic() < deadline
            for _ in range(3):
                topic.send(json.dumps(run(input_tokens=sent)), sent % 3)
                sent += 1
            topic.producer.poll(0.01)

    for kill in range(20):
        if kill == 10:
            topic.broker.stop()
            topic.broker.start()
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
    topic.consume_until(7)
    assert site.load().records == {"loaded": 7, "kept": 2, "filtered": 0, "duplicates": 0, "rejected": 5}
    reasons = site.column("select reason from rejected_records order by record_id")
    words = ["UTF-8", "valid JSON", "valid JSON", "tombstone", "tombstone"]
    assert [word in reason for word, reason in zip(words, reasons, strict=True)] == [True] * 5


@pytest.mark.parametrize("is_running", [False, True])
def test_a_topic_that_is_made_again_is_read_from_its_start(topic, is_running):
    topic.send_numbers(range(3))
    if is_running:
        consumer = topic.consume()
        wait_for(lambda: topic.lines() == 3)
        consumer.send_signal(signal.SIGSTOP)  # So that it never sees the topic gone.
    else:
        topic.consume_until(3)
    topic.create_again()
    topic.send_in_a_transaction(range(2))  # The same again, and then a marker where the last message was.
    topic.send_in_a_transaction(range(10, 15))
    if is_running:
        consumer.send_signal(signal.SIGCONT)
        wait_for(lambda: topic.lines() >= 10)
    else:
        topic.consume_until(10)
    assert topic.loaded() == [0, 0, 1, 1, 2, *range(10, 15)]


def test_aborted_transactions_do_not_count(topic):
    for numbers, is_aborted in (([1], False), ([2, 3], True), ([4], False), ([5], True)):
        topic.send_in_a_transaction(numbers, is_aborted)
    topic.consume_until(2)
    topic.send_in_a_transaction([6])
    topic.consume_until(3)
    assert topic.loaded() == [1, 4, 6]


def test_a_compacted_topic_gives_what_is_left_of_it(unmade):
    topic = unmade.create(1, config={"cleanup.policy": "compact", "segment.ms": 50, "min.cleanable.dirty.ratio": 0.01})

    def send(key, number):
        topic.send(json.dumps(run(input_tokens=number)), key=key)
        topic.producer.flush()
        time.sleep(0.1)  # Each starts a segment, and all but the last can be compacted.

    def left():
        reader = Consumer({"bootstrap.servers": topic.broker.address, "group.id": "unused"})
        reader.assign([TopicPartition(topic.name, 0, 0)])
        return [json.loads(message.value())["input_tokens"] for message in reader.consume(9, timeout=1)]

    send("a", 1)
    topic.consume_until(1)
    for key, number in (("a", 2), ("a", 3), ("b", 4), ("c", 5)):
        send(key, number)
    wait_for(lambda: left() == [3, 4, 5])
    topic.consume_until(4)
    assert topic.loaded() == [1, 3, 4, 5]


def test_a_restored_backup_reads_again_only_what_it_lacks(topic, tmp_path):
    site = topic.site
    for number in range(5):  # A file each. The first is loaded before the backup, and the second is waiting then.
        topic.send_numbers([number])
        topic.consume_until(number + 1)
        if number == 0:
            site.load()
        if number == 1:
            assert site.cli("backup", tmp_path / "backup").exit_code == 0
    files = sorted((site.runs / "kafka").iterdir())
    topic.site = restored = Site(Home.at(tmp_path / "backup"))
    (restored.runs / "kafka").mkdir(parents=True)
    shutil.copy(files[2], restored.runs / "kafka")
    restored.cli("load", "--after-load", "delete", "--quiet-for", 0)
    shutil.copy(files[4], restored.runs / "kafka")
    topic.send_numbers([5])
    topic.consume_until(4)
    assert topic.loaded() == list(range(6))


def test_the_collectors_protobuf_is_read(topic, tmp_path):
    config = f"""
        receivers: {{otlp: {{protocols: {{http: {{endpoint: "localhost:4318"}}}}}}}}
        exporters: {{kafka: {{brokers: ["{topic.broker.address}"], traces: {{topic: {topic.name}}}}}}}
        service: {{pipelines: {{traces: {{receivers: [otlp], exporters: [kafka]}}}}}}
    """
    with collecting(config, tmp_path) as ports:
        body = to_protobuf(export(span(1, None, chat(7, more={"prompt": "two\nlines"}))))
        assert post(ports[4318], "/v1/traces", body, "application/x-protobuf").status == 200
        topic.send("\n" + json.dumps(export(span(1, None, chat(8), trace=2))))
        topic.producer.flush()
        topic.consume_until(2, "otlp")
    assert topic.loaded() == [7, 8]


def test_a_partition_with_no_leader_holds_up_no_other(unmade, tmp_path):
    unmade.create(1).send_in_a_transaction([0])  # So that the coordinators are on the first broker.
    unmade.consume_until(1)
    with Broker(tmp_path / "second", joining=unmade.broker) as second:
        unmade.name += "-split"
        topic = unmade.create(2, replica_assignment=[[1], [2]])
        for partition in (0, 1):
            topic.send_numbers([partition + 1], partition)
        second.stop()
        consumer = topic.consume()
        wait_for(lambda: topic.lines() == 2)
        second.start()
        wait_for(lambda: topic.lines() == 3)
        assert consumer.poll() is None
        second.stop()
    assert topic.loaded() == [0, 1, 2]


def test_a_wrong_password_is_named_but_not_shown(site, topic):
    topic.config.write_text(topic.config.read_text().replace(PASSWORD, f"not-{PASSWORD}"))
    result = site.process(*topic.command())
    assert (result.returncode, "Authentication failed" in result.stderr, PASSWORD in result.stderr) == (1, True, False)


@pytest.mark.parametrize(
    ("start", "message"),
    [("security.protocol=", "security.protocol"), ("sasl.password ", "line 1 is not"), ("debug=", "remove debug")],
)
def test_a_wrong_setting_is_named_but_its_value_is_not(site, topic, start, message):
    topic.config.write_text(start + PASSWORD)
    result = site.process(*topic.command())
    assert result.returncode == 1
    assert message in result.stderr
    assert PASSWORD not in result.stderr + result.stdout
