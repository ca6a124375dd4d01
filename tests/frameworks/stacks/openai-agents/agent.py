import asyncio
import sys
from contextlib import nullcontext

import common
from agents import Agent, RunConfig, Runner, function_tool, set_default_openai_client
from openai import AsyncOpenAI
from openinference.instrumentation import using_attributes

common.tracer_provider()
if sys.argv[1] == "openinference":
    from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

    # This replaces the SDK's own exporter.
    OpenAIAgentsInstrumentor().instrument()
else:
    from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor
    from opentelemetry.instrumentation.genai.openai_agents import OpenAIAgentsInstrumentor

    OpenAIAgentsInstrumentor().instrument(disable_openai_trace_export=True)
    OpenAIInstrumentor().instrument()

set_default_openai_client(AsyncOpenAI(max_retries=0), use_for_tracing=False)
researcher = Agent(name="researcher", model="gpt-4o", instructions=common.INSTRUCTIONS)
tools = [
    function_tool(common.weather),
    function_tool(common.lookup_order),
    researcher.as_tool("ask_researcher", "Asks the researcher."),
]
helpdesk = Agent(name="helpdesk", model="gpt-4o", instructions=common.INSTRUCTIONS, tools=tools)


async def main():
    for case in common.CASES:
        with common.attempt(case):
            if case == "stream":
                async for _ in Runner.run_streamed(helpdesk, common.prompt(case)).stream_events():
                    pass
            elif case == "metadata":
                config = RunConfig(group_id=common.METADATA["session_id"], trace_metadata=common.METADATA)
                # OpenInference reads neither of those, and has its own way.
                with using_attributes(**common.OPENINFERENCE) if sys.argv[1] == "openinference" else nullcontext():
                    await Runner.run(helpdesk, common.prompt(case), run_config=config)
            else:
                await Runner.run(helpdesk, common.prompt(case))


asyncio.run(main())
