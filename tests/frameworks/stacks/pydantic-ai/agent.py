import asyncio
import sys

import common
from pydantic_ai import Agent, ModelRetry

common.tracer_provider()
Agent.instrument_all()
researcher = Agent(sys.argv[1], name="researcher", instructions=common.INSTRUCTIONS)
helpdesk = Agent(sys.argv[1], name="helpdesk", instructions=common.INSTRUCTIONS, tools=[common.weather])


@helpdesk.tool_plain
def lookup_order(order: str) -> str:
    try:
        return common.lookup_order(order)
    except ValueError as error:
        raise ModelRetry(str(error)) from error


@helpdesk.tool_plain
async def ask_researcher(question: str) -> str:
    return (await researcher.run(question)).output


async def main():
    for case in common.CASES:
        with common.attempt(case):
            if case == "stream":
                async with helpdesk.run_stream(common.prompt(case)) as result:
                    await result.get_output()
            elif case == "metadata":
                session = common.METADATA["session_id"]
                await helpdesk.run(common.prompt(case), metadata=common.METADATA, conversation_id=session)
            else:
                await helpdesk.run(common.prompt(case))


asyncio.run(main())
