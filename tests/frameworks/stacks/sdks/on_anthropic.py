import sys

import common
from anthropic import Anthropic

common.tracer_provider()
if "openllmetry" in sys.argv:
    from opentelemetry.instrumentation.anthropic import AnthropicInstrumentor

    AnthropicInstrumentor().instrument()
client = Anthropic(max_retries=0)

for case in ("plain", "failing", "stream"):
    messages = [{"role": "user", "content": common.prompt(case)}]
    request = {"model": "claude-sonnet-4-5", "max_tokens": 1024, "system": common.INSTRUCTIONS, "messages": messages}
    with common.attempt(case):
        if case == "stream":
            with client.messages.stream(**request) as stream:
                list(stream.text_stream)
        else:
            client.messages.create(**request)
