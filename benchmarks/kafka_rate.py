"""Messages a second from a real broker to the inbox, over TLS with SASL. Run `make test-scale` first, for its jars."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from confluent_kafka import Producer
from confluent_kafka.admin import NewTopic

import feed
from harness import BIN, ROOT, new_home

sys.path += [str(ROOT / "tests/scale"), str(ROOT / "tests/python")]
from broker import Broker

ROUND, ROUNDS = 50_000, 40

with TemporaryDirectory() as scratch, Broker(Path(scratch) / "broker") as broker:
    home = new_home(Path(scratch) / "home")
    broker.admin.create_topics([NewTopic("runs", 3)])["runs"].result()
    producer = Producer({"bootstrap.servers": broker.address})
    lines = feed.lines("agent_runs", feed.Shape(0), 0, ROUND)
    for _ in range(ROUNDS):
        for index, line in enumerate(lines):
            producer.produce("runs", line, partition=index % 3)
        producer.flush()
    (home / "client").write_text(broker.client_settings)
    place = ["--brokers", broker.secure_address, "--topic", "runs", "--group", "g", "--config", home / "client"]
    written, started = 0, time.monotonic()
    with subprocess.Popen([BIN / "agentmart", "kafka", "--home", home, *place, "--stream", "agent_runs"]) as consumer:
        while written < ROUND * ROUNDS and consumer.poll() is None:
            for path in (home / "inbox/agent_runs").glob("kafka/[!.]*"):
                written += path.read_bytes().count(b"\n")
                path.unlink()
            time.sleep(0.05)
        print(f"{written:,} messages at {written / (time.monotonic() - started):,.0f} a second, start-up included")
        consumer.terminate()
