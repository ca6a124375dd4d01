"""OpenAI's Chat Completions, Responses and Embeddings. Each function gives a body, and the events that stream it."""

import json
import time

from provider.script import ANSWER

COUNTS = ("input", "output", "cache_read", "reasoning")


def tool_names(request):
    return [tool.get("function", tool).get("name") for tool in request.get("tools") or []]


def chat(call, request):
    tools = [
        {
            "index": index,
            "id": f"call_{tool['id']}",
            "type": "function",
            "function": {"name": tool["name"], "arguments": json.dumps(tool["arguments"])},
        }
        for index, tool in enumerate(call.tools)
    ]
    message = {"role": "assistant"} | ({"content": None, "tool_calls": tools} if tools else {"content": ANSWER})
    finish = {"index": 0, "finish_reason": "tool_calls" if tools else "stop"}
    usage = {
        "prompt_tokens": call.input,
        "completion_tokens": call.output,
        "total_tokens": call.input + call.output,
        "prompt_tokens_details": {"cached_tokens": call.cache_read},
        "completion_tokens_details": {"reasoning_tokens": call.reasoning},
    }
    head = {"id": f"chatcmpl-{call.id}", "created": int(time.time()), "model": call.model}
    chunks = [
        {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {"choices": [finish | {"delta": {}}]},
    ]
    if (request.get("stream_options") or {}).get("include_usage"):
        chunks.append({"choices": [], "usage": usage})
    body = head | {"object": "chat.completion", "choices": [finish | {"message": message}], "usage": usage}
    return body, [*(head | {"object": "chat.completion.chunk"} | chunk for chunk in chunks), "[DONE]"]


def responses(call, request):
    text = {"type": "output_text", "text": ANSWER, "annotations": []}
    items = [
        {
            "type": "function_call",
            "id": f"fc_{tool['id']}",
            "call_id": f"call_{tool['id']}",
            "name": tool["name"],
            "arguments": json.dumps(tool["arguments"]),
            "status": "completed",
        }
        for tool in call.tools
    ] or [{"type": "message", "id": f"msg_{call.id}", "role": "assistant", "status": "completed", "content": [text]}]
    body = {
        "id": f"resp_{call.id}",
        "object": "response",
        "created_at": int(time.time()),
        "model": call.model,
        "status": "completed",
        "output": items,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": call.input,
            "output_tokens": call.output,
            "total_tokens": call.input + call.output,
            "input_tokens_details": {"cached_tokens": call.cache_read, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": call.reasoning},
        },
    }
    events = [("created", {"response": body | {"status": "in_progress", "output": [], "usage": None}})]
    for index, item in enumerate(items):
        place = {"output_index": index, "item_id": item["id"]}
        empty = {"arguments": ""} if call.tools else {"content": []}
        events.append(("output_item.added", place | {"item": item | empty | {"status": "in_progress"}}))
        if call.tools:
            events.append(("function_call_arguments.delta", place | {"delta": item["arguments"]}))
            events.append(("function_call_arguments.done", place | {key: item[key] for key in ("name", "arguments")}))
        else:
            part = place | {"content_index": 0, "logprobs": []}
            events.append(("content_part.added", part | {"part": text | {"text": ""}}))
            events.append(("output_text.delta", part | {"delta": ANSWER}))
            events.append(("output_text.done", part | {"text": ANSWER}))
            events.append(("content_part.done", part | {"part": text}))
        events.append(("output_item.done", place | {"item": item}))
    events.append(("completed", {"response": body}))
    return body, [{"type": f"response.{kind}", "sequence_number": n} | event for n, (kind, event) in enumerate(events)]


def embeddings(call, request):
    data = [{"object": "embedding", "index": 0, "embedding": [0.25, 0.5]}]
    usage = {"prompt_tokens": call.input, "total_tokens": call.input}
    return {"object": "list", "model": call.model, "data": data, "usage": usage}, []
