import asyncio

import common
import litellm

common.tracer_provider()
litellm.callbacks = ["otel"]


async def main():
    for case in ("plain", "failing", "stream"):
        request = {
            "model": "anthropic/claude-sonnet-4-5",
            "messages": [{"role": "user", "content": common.prompt(case)}],
        }
        with common.attempt(case):
            if case == "stream":
                async for _ in await litellm.acompletion(**request, stream=True):
                    pass
            else:
                await litellm.acompletion(**request)
    await asyncio.sleep(2)  # The callbacks run in the background.


asyncio.run(main())
