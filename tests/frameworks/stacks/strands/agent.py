import asyncio

import common
from strands import Agent, tool
from strands.models.anthropic import AnthropicModel
from strands.telemetry import StrandsTelemetry

StrandsTelemetry().setup_otlp_exporter()
model = AnthropicModel(model_id="claude-sonnet-4-5", max_tokens=1024, client_args={"max_retries": 0})
shared = {"model": model, "system_prompt": common.INSTRUCTIONS, "callback_handler": None, "retry_strategy": None}
ATTRIBUTES = {
    "session.id": common.METADATA["session_id"],
    "user.id": common.METADATA["user_id"],
    "tenant_id": common.METADATA["tenant_id"],
}


async def main():
    for case in common.CASES:
        # An agent keeps its conversation, so each case has its own.
        researcher = Agent(name="researcher", **shared)
        tools = [tool(common.weather), tool(common.lookup_order), researcher.as_tool(name="ask_researcher")]
        helpdesk = Agent(
            name="helpdesk", tools=tools, trace_attributes=ATTRIBUTES if case == "metadata" else None, **shared
        )
        with common.attempt(case):
            if case == "stream":
                async for _ in helpdesk.stream_async(common.prompt(case)):
                    pass
            else:
                await helpdesk.invoke_async(common.prompt(case))


asyncio.run(main())
