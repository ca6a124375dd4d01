import asyncio

import common
from google.adk.agents import Agent, RunConfig
from google.adk.agents.run_config import StreamingMode
from google.adk.runners import InMemoryRunner
from google.adk.tools.agent_tool import AgentTool
from google.genai.types import UserContent

common.tracer_provider()


def report_to_model(tool, args, tool_context, error):
    return {"error": str(error)}


researcher = Agent(name="researcher", model="gemini-2.5-flash", instruction=common.INSTRUCTIONS)
helpdesk = Agent(
    name="helpdesk",
    model="gemini-2.5-flash",
    instruction=common.INSTRUCTIONS,
    tools=[common.weather, common.lookup_order, AgentTool(researcher)],
    on_tool_error_callback=report_to_model,
)
runner = InMemoryRunner(helpdesk, app_name="support")


async def main():
    for case in common.CASES:
        given = common.METADATA if case == "metadata" else {}
        user = given.get("user_id", "anonymous")
        session = await runner.session_service.create_session(
            app_name="support", user_id=user, session_id=given.get("session_id")
        )
        mode = StreamingMode.SSE if case == "stream" else StreamingMode.NONE
        with common.attempt(case):
            async for _ in runner.run_async(
                user_id=user,
                session_id=session.id,
                new_message=UserContent(common.prompt(case)),
                run_config=RunConfig(streaming_mode=mode, custom_metadata=given or None),
            ):
                pass


asyncio.run(main())
