"""The configuration in the docs, on a real Collector, which the SDK's own exporters send to over HTTP and gRPC."""

import random
import re
import stat

import pytest
import yaml
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter as GrpcExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter as HttpExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from collector import collecting
from spans import chat
from support import REPO, wait_for

(CONFIG,) = re.findall(r"```yaml\n(receivers:.*?)```", (REPO / "docs/opentelemetry.md").read_text(), re.S)


@pytest.mark.parametrize("exporter", ["otlp_http", "file"])
def test_every_span_counts_once(site, tmp_path, monkeypatch, exporter):
    monkeypatch.setenv("AGENTMART_OTLP_TOKEN", "a-token")
    site.receive()
    config = yaml.safe_load(
        CONFIG.replace("/srv/agentmart", str(site.root)).replace("mart:4318", f"127.0.0.1:{site.port}")
    )
    config["exporters"]["file"]["rotation"]["max_megabytes"] = 1
    config["service"]["pipelines"]["traces"]["exporters"] = [exporter]
    with collecting(yaml.dump(config), tmp_path) as ports:
        exporters = (
            GrpcExporter(f"http://127.0.0.1:{ports[4317]}"),
            HttpExporter(f"http://127.0.0.1:{ports[4318]}/v1/traces"),
        )
        for first, each in enumerate(exporters, 1):
            provider = TracerProvider()
            provider.add_span_processor(SimpleSpanProcessor(each))
            for number in range(first, 101, 2):
                attributes = chat(number, more={"gen_ai.input.messages": random.randbytes(20_000).hex()})
                provider.get_tracer("test").start_span("chat", attributes=attributes).end()
            provider.shutdown()
        wait_for(lambda: site.numbers() == list(range(1, 101)))
    wait_for(lambda: site.status()["records"]["loaded"] >= 100)
    assert (site.status()["records"]["loaded"], site.status()["ok"]) == (100, True)
    if exporter == "file":
        files = list((site.home.inbox / "otlp").glob("collector*"))
        assert len(files) >= 4
        # As the docs say, only the folder guards them.
        assert {stat.filemode(path.stat().st_mode) for path in (*files, site.home.inbox)} == {
            "-rw-r--r--",
            "drwx------",
        }
