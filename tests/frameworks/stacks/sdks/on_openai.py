import sys

import common

if "langfuse" in sys.argv:
    from langfuse import Langfuse
    from langfuse.openai import OpenAI
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

    Langfuse(span_exporter=OTLPSpanExporter())
else:
    from openai import OpenAI
    from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor

    OpenAIInstrumentor().instrument(tracer_provider=common.tracer_provider())
client = OpenAI(max_retries=0)

for case in ("plain", "failing", "stream"):
    messages = [{"role": "system", "content": common.INSTRUCTIONS}, {"role": "user", "content": common.prompt(case)}]
    request = {"model": "gpt-4o", "messages": messages}
    with common.attempt(case):
        if case == "stream":
            list(client.chat.completions.create(**request, stream=True, stream_options={"include_usage": True}))
        else:
            client.chat.completions.create(**request)
client.embeddings.create(model="text-embedding-3-small", input=common.prompt("embedding"))
