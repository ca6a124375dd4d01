"""A real agent framework, through OpenTelemetry's own exporters, into a running daemon."""

import pytest

from support import wait_for


@pytest.mark.parametrize("way", ["http", "file"])
def test_a_pydantic_ai_agent_fills_the_marts_with_its_own_usage(site, monkeypatch, way):
    # Imported here: they are slow to import, and no other test needs them.
    from opentelemetry.exporter.otlp.json.file.trace_exporter import FileSpanExporter
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from pydantic_ai import Agent, InstrumentationSettings
    from pydantic_ai.models.test import TestModel

    site.receive()
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://localhost:{site.port}")
    exporter = OTLPSpanExporter() if way == "http" else FileSpanExporter(site.home.inbox / "otlp/traces.jsonl")
    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    Agent.instrument_all(InstrumentationSettings(tracer_provider=provider))
    lead, researcher = Agent(TestModel(), name="lead"), Agent(TestModel(), name="researcher")
    usages = {"lead": [], "researcher": []}

    @researcher.tool_plain
    def web_search(query: str) -> str:
        return "a page"

    @lead.tool_plain
    async def delegate(question: str) -> str:
        result = await researcher.run(question)
        usages["researcher"].append(result.usage)
        return result.output

    for _ in range(3):
        usages["lead"].append(lead.run_sync("A private question").usage)
    provider.shutdown()
    Agent.instrument_all(False)

    def totals(*fields):
        return [(name, *(sum(getattr(u, field) for u in some) for field in fields)) for name, some in usages.items()]

    by_agent = "select agent_id, {} from {} group by 1 order by 1"
    of_runs = by_agent.format("sum(input_tokens), sum(output_tokens), sum(tool_call_count)", "agent_runs")
    wait_for(lambda: site.rows(of_runs) == totals("input_tokens", "output_tokens", "tool_calls"))
    wait_for(lambda: site.rows(by_agent.format("count(*)", "model_calls")) == totals("requests"))
    assert site.value("select sum(total_traces) from agent_performance_metrics") == 6
    assert "private" not in repr(site.everything())
