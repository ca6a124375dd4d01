import asyncio
import sys
from contextlib import nullcontext

import common
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.openai import OpenAI

if sys.argv[1] == "openinference":
    from openinference.instrumentation import using_attributes
    from openinference.instrumentation.llama_index import LlamaIndexInstrumentor

    LlamaIndexInstrumentor().instrument(tracer_provider=common.tracer_provider())
    tagged = using_attributes(**common.OPENINFERENCE)
else:
    from llama_index.observability.otel import LlamaIndexOpenTelemetry
    from llama_index_instrumentation.dispatcher import instrument_tags
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

    LlamaIndexOpenTelemetry(
        span_exporter=OTLPSpanExporter(), service_name_or_resource="llamaindex-otel"
    ).start_registering()
    tagged = instrument_tags(common.METADATA)

shared = {"llm": OpenAI(model="gpt-4o", max_retries=0), "system_prompt": common.INSTRUCTIONS}


async def ask_researcher(question: str) -> str:
    """Asks the researcher."""
    return str(await FunctionAgent(name="researcher", streaming=False, **shared).run(question))


async def main():
    tools = [common.weather, common.lookup_order, ask_researcher]
    for case in common.CASES:
        helpdesk = FunctionAgent(name="helpdesk", tools=tools, streaming=case == "stream", **shared)
        with common.attempt(case), tagged if case == "metadata" else nullcontext():
            handler = helpdesk.run(common.prompt(case))
            if case == "stream":
                async for _ in handler.stream_events():
                    pass
            await handler


asyncio.run(main())
