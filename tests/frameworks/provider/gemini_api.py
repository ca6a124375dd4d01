"""Gemini's generateContent, whose output count leaves thinking out."""

from provider.script import ANSWER

COUNTS = ("input", "output", "cache_read", "reasoning")


def tool_names(request):
    return [
        function["name"] for tool in request.get("tools") or [] for function in tool.get("functionDeclarations", [])
    ]


def generate(call, request):
    parts = [{"functionCall": {"name": tool["name"], "args": tool["arguments"]}} for tool in call.tools]
    body = {
        "responseId": call.id,
        "modelVersion": call.model,
        "candidates": [
            {"index": 0, "content": {"role": "model", "parts": parts or [{"text": ANSWER}]}, "finishReason": "STOP"}
        ],
        "usageMetadata": {
            "promptTokenCount": call.input,
            "cachedContentTokenCount": call.cache_read,
            "candidatesTokenCount": call.output - call.reasoning,
            "thoughtsTokenCount": call.reasoning,
            "totalTokenCount": call.input + call.output,
        },
    }
    return body, [body]
