"""Consumes a topic. Offsets are committed only after their messages are on disk."""

import logging
import re
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, TopicCollection, TopicPartition
from confluent_kafka.admin import AdminClient

from agentmart.errors import AgentmartError
from agentmart.home import Home
from agentmart.kafka.delivery import Message, Partition
from agentmart.kafka.settings import Settings
from agentmart.storage import locks, warehouse

log = logging.getLogger("agentmart")

MOST_BYTES = 16 << 20  # Written at once when this much is waiting.
TIMEOUT_SECONDS = 15
IDLE_SECONDS = 2  # How often a quiet topic is checked for having been made anew.
# The settings that the admin client would warn of.
_OF_CONSUMERS = re.compile(
    r"group\.|auto\.|enable\.auto|session\.|heartbeat\.|fetch\.|max\.p|partition\.|isolation|queued\."
)


@dataclass(frozen=True)
class Subscription:
    brokers: str
    topic: str
    group: str
    stream: str
    flush_seconds: float = 0.5


class _ClientLog(logging.Handler):
    def __init__(self, settings: Settings) -> None:
        super().__init__(logging.WARNING)
        self._settings = settings

    def emit(self, record: logging.LogRecord) -> None:
        log.warning("kafka: %s", self._settings.hide(record.getMessage()))


def consume(home: Home, subscription: Subscription, settings: Settings, should_stop: Callable[[], bool]) -> None:
    home.require()
    client_log = logging.Logger("kafka")
    client_log.addHandler(_ClientLog(settings))
    config: dict[str, Any] = {"auto.offset.reset": "earliest"} | settings.values
    config |= {"bootstrap.servers": subscription.brokers, "group.id": subscription.group, "enable.auto.commit": False}
    try:
        while not should_stop():  # Once for each time that the topic is made.
            admin = AdminClient(
                {name: value for name, value in config.items() if not _OF_CONSUMERS.match(name)}, logger=client_log
            )
            consumer = Consumer(config | {"logger": client_log})
            try:
                _Reader(home, subscription, consumer, admin, client_log).run(should_stop)
            finally:
                consumer.close()
    except KafkaException as error:
        cause = settings.hide(error.args[0].str())
        raise AgentmartError(f"Cannot read {subscription.topic} from {subscription.brokers}: {cause}") from None


class _Reader:
    def __init__(
        self, home: Home, subscription: Subscription, consumer: Consumer, admin: AdminClient, client_log: logging.Logger
    ) -> None:
        self._home, self._subscription, self._client_log = home, subscription, client_log
        self._consumer, self._admin = consumer, admin
        self._waiting: dict[int, list[Message]] = defaultdict(list)
        self._size = 0
        try:
            metadata = consumer.list_topics(subscription.topic, timeout=TIMEOUT_SECONDS)
        finally:
            consumer.poll(0)  # Hands over the client's log, which says why a connection failed.
        if error := metadata.topics[subscription.topic].error:
            raise KafkaException(error)
        self._name = f"{quote(metadata.cluster_id or 'kafka', safe='')}.{subscription.topic}"
        self._topic_id = self._ask_topic_id()
        self._is_replaced = False

    def run(self, should_stop: Callable[[], bool]) -> None:
        """Returns when told to stop, or when the topic has been made anew."""
        self._consumer.subscribe([self._subscription.topic], on_assign=self._resume)
        flushed = time.monotonic()
        while not (should_stop() or self._is_replaced):
            for message in self._consumer.consume(1000, timeout=0.1) if self._size <= MOST_BYTES else ():
                if error := message.error():
                    self._handle(error)
                    continue
                value = message.value()
                self._waiting[message.partition() or 0].append(Message(message.offset() or 0, value))
                self._size += len(value or b"") + 100
            pause = self._subscription.flush_seconds if self._waiting else IDLE_SECONDS
            if self._size > MOST_BYTES or time.monotonic() - flushed > pause:
                self._flush()
                flushed = time.monotonic()
        if self._waiting:
            self._flush()

    def _resume(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        self._flush()
        for partition in partitions if not self._is_replaced else ():
            try:
                first, end = consumer.get_watermark_offsets(partition, timeout=2)
            except KafkaException as error:  # It has no leader for now.
                self._handle(error.args[0])
                first, end = 0, None
            marker = self._partition(partition.partition).resume(end, self._loaded_names)
            if marker.leads:
                partition.offset = marker.next_offset if marker.next_offset > first else OFFSET_BEGINNING
            if 0 < marker.next_offset < first:
                lost = f"{marker.next_offset} to {first - 1} of partition {partition.partition}"
                log.warning("the broker deleted offsets %s before this home had read them", lost)
        try:
            consumer.assign(partitions)
        except KafkaException:  # The group rebalances a few partitions at a time.
            consumer.incremental_assign(partitions)
        log.info("reading partitions %s of %s", [p.partition for p in partitions], self._subscription.topic)

    def _flush(self) -> None:
        """Delivers what is waiting, once the broker has said that it is of the same topic."""
        try:
            self._is_replaced = self._is_replaced or self._ask_topic_id() != self._topic_id
        except KafkaException as error:
            self._handle(error.args[0])
            if error.args[0].code() != KafkaError.UNKNOWN_TOPIC_OR_PART:  # If it is gone, these are its last messages.
                return
        waiting, self._waiting, self._size = self._waiting, defaultdict(list), 0
        if self._is_replaced:
            log.warning("%s was deleted and made again, and is read from its start", self._subscription.topic)
        elif waiting:
            for number, messages in waiting.items():
                self._partition(number).deliver(messages)
            offsets = [TopicPartition(self._subscription.topic, n, some[-1].offset + 1) for n, some in waiting.items()]
            try:
                self._consumer.commit(offsets=offsets, asynchronous=False)
            except KafkaException as error:
                self._handle(error.args[0])  # As during a rebalance. The messages come again, and are skipped.

    def _ask_topic_id(self) -> str:
        """Empty from a broker that has none."""
        topic = self._subscription.topic
        self._admin.poll(0)
        id_ = self._admin.describe_topics(TopicCollection([topic]), request_timeout=5)[topic].result().topic_id
        halves = (id_.get_most_significant_bits(), id_.get_least_significant_bits())
        return f"{halves[0] % 2**64:016x}" if any(halves) else ""

    def _partition(self, number: int) -> Partition:
        return Partition(self._home, self._subscription.stream, f"{self._name}.{number}", self._topic_id)

    def _loaded_names(self) -> list[str]:
        with locks.turn(self._home), warehouse.connect(self._home) as con:
            names = con.execute("select name from state.contents where stream = ?", [self._subscription.stream])
            return [name for (name,) in names.fetchall()]

    def _handle(self, error: KafkaError) -> None:
        if error.fatal() or "AUTHORIZATION" in error.name():
            raise KafkaException(error)
        self._client_log.warning("%s", error.str())
