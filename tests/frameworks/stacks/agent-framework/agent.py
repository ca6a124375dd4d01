import asyncio

import common
from agent_framework import Agent
from agent_framework.openai import OpenAIChatClient
from openai import AsyncOpenAI

# The framework's instrumentation is on by default.
common.tracer_provider()
client = OpenAIChatClient(model="gpt-4o", async_client=AsyncOpenAI(max_retries=0))
researcher = Agent(client=client, name="researcher", instructions=common.INSTRUCTIONS)
tools = [common.weather, common.lookup_order, researcher.as_tool(name="ask_researcher", arg_name="question")]
helpdesk = Agent(client=client, name="helpdesk", instructions=common.INSTRUCTIONS, tools=tools)


async def main():
    for case in common.CASES:
        with common.attempt(case):
            if case == "stream":
                async for _ in helpdesk.run(common.prompt(case), stream=True):
                    pass
            elif case == "metadata":
                session = helpdesk.create_session(session_id=common.METADATA["session_id"])
                options = {"metadata": common.METADATA, "user": common.METADATA["user_id"]}
                await helpdesk.run(common.prompt(case), session=session, options=options)
            else:
                await helpdesk.run(common.prompt(case))


asyncio.run(main())
