"""Consumes a topic. Offsets are committed only after their messages are on disk."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from agentmart.errors import AgentmartError
from agentmart.home import Home
from agentmart.kafka.delivery import Message, Partition
from agentmart.kafka.settings import Settings

log = logging.getLogger("agentmart")

MOST_BYTES = 16 << 20  # Written at once when this much is waiting.
TIMEOUT_SECONDS = 15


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
        consumer = Consumer(config | {"logger": client_log})
        try:
            _Reader(home, subscription, consumer, client_log).run(should_stop)
        finally:
            consumer.close()
    except KafkaException as error:
        cause = settings.hide(error.args[0].str())
        raise AgentmartError(f"Cannot read {subscription.topic} from {subscription.brokers}: {cause}") from None


class _Reader:
    def __init__(self, home: Home, subscription: Subscription, consumer: Consumer, client_log: logging.Logger) -> None:
        self._subscription, self._consumer, self._client_log = subscription, consumer, client_log
        self._waiting: dict[int, list[Message]] = defaultdict(list)
        self._size = 0
        try:
            metadata = consumer.list_topics(subscription.topic, timeout=TIMEOUT_SECONDS)
        finally:
            consumer.poll(0)  # Hands over the client's log, which says why a connection failed.
        if error := metadata.topics[subscription.topic].error:
            raise KafkaException(error)
        place = (home, subscription.stream, metadata.cluster_id or "kafka", subscription.topic)
        self._partition = partial(Partition, *place)

    def run(self, should_stop: Callable[[], bool]) -> None:
        self._consumer.subscribe([self._subscription.topic], on_assign=self._resume)
        flushed = time.monotonic()
        while not should_stop():
            for message in self._consumer.consume(1000, timeout=0.1):
                if error := message.error():
                    self._handle(error)
                    continue
                value = message.value()
                self._waiting[message.partition() or 0].append(Message(message.offset() or 0, value))
                self._size += len(value or b"") + 100
            if self._size > MOST_BYTES or time.monotonic() - flushed > self._subscription.flush_seconds:
                self._flush()
                flushed = time.monotonic()
        self._flush()

    def _resume(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        self._flush()
        for partition in partitions:
            _, end = consumer.get_watermark_offsets(partition, timeout=TIMEOUT_SECONDS)
            self._partition(partition.partition).resume(end)
        log.info("reading partitions %s of %s", [p.partition for p in partitions], self._subscription.topic)

    def _flush(self) -> None:
        waiting, self._waiting, self._size = self._waiting, defaultdict(list), 0
        for number, messages in waiting.items():
            self._partition(number).deliver(messages)
        if waiting:
            offsets = [TopicPartition(self._subscription.topic, n, some[-1].offset + 1) for n, some in waiting.items()]
            try:
                self._consumer.commit(offsets=offsets, asynchronous=False)
            except KafkaException as error:
                self._handle(error.args[0])  # As during a rebalance. The messages come again, and are skipped.

    def _handle(self, error: KafkaError) -> None:
        if error.fatal() or "AUTHORIZATION" in error.name():
            raise KafkaException(error)
        self._client_log.warning("%s", error.str())
