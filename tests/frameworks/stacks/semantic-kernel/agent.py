import asyncio

import common
from openai import AsyncOpenAI
from semantic_kernel.agents import ChatCompletionAgent, ChatHistoryAgentThread
from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion
from semantic_kernel.functions import kernel_function

common.tracer_provider()
service = OpenAIChatCompletion(ai_model_id="gpt-4o", async_client=AsyncOpenAI(max_retries=0))


class Desk:
    @kernel_function
    def weather(self, city: str) -> str:
        return common.weather(city)

    @kernel_function
    def lookup_order(self, order: str) -> str:
        return common.lookup_order(order)


researcher = ChatCompletionAgent(service=service, name="researcher", instructions=common.INSTRUCTIONS)
helpdesk = ChatCompletionAgent(
    service=service, name="helpdesk", instructions=common.INSTRUCTIONS, plugins=[Desk(), researcher]
)


async def main():
    for case in common.CASES:
        with common.attempt(case):
            if case == "stream":
                async for _ in helpdesk.invoke_stream(common.prompt(case)):
                    pass
            elif case == "metadata":
                thread = ChatHistoryAgentThread(thread_id=common.METADATA["session_id"])
                await helpdesk.get_response(common.prompt(case), thread=thread)
            else:
                await helpdesk.get_response(common.prompt(case))


asyncio.run(main())
