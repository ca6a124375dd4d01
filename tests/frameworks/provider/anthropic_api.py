"""Anthropic's Messages, whose input count leaves the cache out."""

import json

from provider.script import ANSWER

COUNTS = ("input", "output", "cache_read", "cache_write")


def tool_names(request):
    return [tool.get("name") for tool in request.get("tools") or []]


def messages(call, request):
    blocks = [
        {"type": "tool_use", "id": f"toolu_{tool['id']}", "name": tool["name"], "input": tool["arguments"]}
        for tool in call.tools
    ] or [{"type": "text", "text": ANSWER}]
    usage = {
        "input_tokens": call.input - call.cache_read - call.cache_write,
        "output_tokens": call.output,
        "cache_read_input_tokens": call.cache_read,
        "cache_creation_input_tokens": call.cache_write,
    }
    stop = {"stop_reason": "tool_use" if call.tools else "end_turn", "stop_sequence": None}
    head = {"id": f"msg_{call.id}", "type": "message", "role": "assistant", "model": call.model}
    opening = head | dict.fromkeys(stop) | {"content": [], "usage": usage | {"output_tokens": 1}}
    events = [{"type": "message_start", "message": opening}]
    for index, block in enumerate(blocks):
        if call.tools:
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            empty, delta = {"text": ""}, {"type": "text_delta", "text": ANSWER}
        events += [
            {"type": "content_block_start", "index": index, "content_block": block | empty},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    events += [{"type": "message_delta", "delta": stop, "usage": usage}, {"type": "message_stop"}]
    return head | stop | {"content": blocks, "usage": usage}, events
