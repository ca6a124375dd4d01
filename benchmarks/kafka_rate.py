"""Messages a second from Kafka to the inbox. Needs the `kafka` extra; the broker is librdkafka's built-in one."""

import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from confluent_kafka import Producer

import feed
from harness import BIN, new_home

# That broker keeps only 5 MB a partition, so messages go in rounds, each written before the next is sent.
ROUND, ROUNDS = 36_000, 20

with TemporaryDirectory() as scratch:
    home = new_home(Path(scratch) / "home")
    producer = Producer({"test.mock.num.brokers": 1})
    (broker,) = producer.list_topics("runs", timeout=10).brokers.values()
    (home / "client").write_text("fetch.wait.max.ms=10\n")
    place = [
        "--brokers",
        f"{broker.host}:{broker.port}",
        "--topic",
        "runs",
        "--group",
        "g",
        "--config",
        home / "client",
    ]
    command = [BIN / "agentmart", "kafka", "--home", home, *place, "--stream", "agent_runs", "--flush-seconds", "0.1"]
    lines, written = feed.lines("agent_runs", feed.Shape(0), 0, ROUND), 0
    with subprocess.Popen(command) as consumer:
        for number in range(ROUNDS + 1):
            if number == 1:  # The first round waits for the group to form.
                started = time.monotonic()
            for index, line in enumerate(lines):
                producer.produce("runs", line, partition=index % 3)
            producer.flush()
            while written < ROUND * (number + 1) and consumer.poll() is None:
                for path in (home / "inbox/agent_runs").glob("kafka/[!.]*"):
                    written += path.read_bytes().count(b"\n")
                    path.unlink()
                time.sleep(0.01)
        print(f"{(written - ROUND) / (time.monotonic() - started):,.0f} messages a second, producer included")
        consumer.terminate()
