"""A real Kafka broker on loopback, with a plain listener and one for SASL over TLS."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient

from support import free_port

JARS = Path(sys.prefix) / "jars"
PASSWORD = "hunter2-secret"
_JAVA = [
    "java",
    "-Xmx600m",
    "-XX:+UseSerialGC",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-cp",
    f"{JARS}/kafka/*",
]


class Broker:
    def __init__(self, folder, joining=None):
        """With `joining`, a second node of that broker's cluster."""
        self.folder, self.id, self.process = folder, 2 if joining else 1, None
        self.address, self.secure_address = (f"127.0.0.1:{free_port()}" for _ in range(2))
        self.controller = joining.controller if joining else f"127.0.0.1:{free_port()}"
        self.certificate = joining.certificate if joining else folder / "broker.pem"
        self.client_settings = (
            "security.protocol=SASL_SSL\nsasl.mechanism = SCRAM-SHA-512\nsasl.username=mart\n"
            f"sasl.password={PASSWORD}\nssl.ca.location={self.certificate}\n"
        )
        folder.mkdir(exist_ok=True)
        keys = self.certificate.with_suffix(".p12")
        store = ["-keystore", keys, "-storepass", "test-only", "-alias", "broker"]
        if not joining:
            self._run("keytool", "-genkeypair", "-keyalg", "EC", "-dname", "CN=b", "-ext", "SAN=ip:127.0.0.1", *store)
            self._run("keytool", "-exportcert", "-rfc", "-file", self.certificate, *store)
        listeners = f"PLAINTEXT://{self.address},SASL_SSL://{self.secure_address}"
        settings = {
            "node.id": self.id,
            "process.roles": "broker" if joining else "broker,controller",
            "controller.quorum.voters": f"1@{self.controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": listeners if joining else f"{listeners},CONTROLLER://{self.controller}",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT",
            "log.dirs": folder / "log",
            "ssl.keystore.location": keys,
            "ssl.keystore.password": "test-only",
            "sasl.enabled.mechanisms": "SCRAM-SHA-512",
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
                "org.apache.kafka.common.security.scram.ScramLoginModule required;"
            ),
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "log.cleaner.backoff.ms": 200,
            "log.cleaner.dedupe.buffer.size": 4 << 20,
            **dict.fromkeys(("offsets.topic.num.partitions", "offsets.topic.replication.factor"), 1),
            **{f"transaction.state.log.{name}": 1 for name in ("num.partitions", "replication.factor", "min.isr")},
        }
        self._settings = folder / "server.properties"
        self._settings.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        user = [] if joining else ["--add-scram", f"SCRAM-SHA-512=[name=mart,password={PASSWORD}]"]
        self._run(
            *_JAVA, "kafka.tools.StorageTool", "format", "-t", "YWdlbnRtYXJ0LXRlc3RzIQ", "-c", self._settings, *user
        )

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def start(self):
        with (self.folder / "output").open("a") as output:
            self.process = subprocess.Popen([*_JAVA, "kafka.Kafka", self._settings], stdout=output, stderr=output)
        self.admin, deadline = AdminClient({"bootstrap.servers": self.address, "log_level": 0}), time.monotonic() + 180
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(KafkaException):
                if self.id in self.admin.list_topics(timeout=1).brokers:
                    return
        raise RuntimeError((self.folder / "output").read_text()[-3000:])

    def stop(self):
        self.process.terminate()
        self.process.wait(120)

    @staticmethod
    def _run(*command):
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
