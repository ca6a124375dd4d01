"""Serves the script over each provider's API, and keeps the traces that are exported to it."""

import gzip
import json
import re
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from provider import anthropic_api, gemini_api, openai_api

# For each ending of a path: the API's module, its answer, and the counts that it reports.
ROUTES = {
    "/chat/completions": (openai_api, openai_api.chat, openai_api.COUNTS),
    "/responses": (openai_api, openai_api.responses, openai_api.COUNTS),
    "/embeddings": (openai_api, openai_api.embeddings, ("input",)),
    "/messages": (anthropic_api, anthropic_api.messages, anthropic_api.COUNTS),
    ":generateContent": (gemini_api, gemini_api.generate, gemini_api.COUNTS),
    ":streamGenerateContent": (gemini_api, gemini_api.generate, gemini_api.COUNTS),
}
FAILURE = {"type": "error", "error": {"type": "api_error", "code": 500, "message": "A confidential failure."}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        path, body = self.path.partition("?")[0], self.read_body()
        route = next((route for ending, route in ROUTES.items() if path.endswith(ending)), None)
        if path.endswith("/v1/traces"):
            is_json = "json" in self.headers["Content-Type"]
            export = json.loads(body) if is_json else MessageToDict(ExportTraceServiceRequest.FromString(body))
            self.server.exports.append(export)
            self.answer(200, "{}" if is_json else "", self.headers["Content-Type"])
        elif route:
            self.serve_model(path, body.decode(), *route)
        else:
            self.answer(404, "{}")

    def do_GET(self):
        self.answer(404, "{}")

    def do_CONNECT(self):
        """As the stacks' proxy, it notes and refuses whatever is meant for another host."""
        self.server.refused.append(self.path)
        self.answer(403, "{}")

    def serve_model(self, path, text, api, reply, counts):
        request = json.loads(text)
        model = request.get("model") or re.search(r"models/([^:]+)", path)[1]
        call = self.server.script.next_call(text, model, api.tool_names(request), counts)
        body, events = reply(call, request)
        if call.failed:
            time.sleep(1.5)  # As a real one takes, so that an emitter handles a span's start apart from its end.
            self.answer(500, json.dumps(FAILURE))
        elif request.get("stream") or ":stream" in path:
            self.answer(200, "".join(map(as_server_sent, events)), "text/event-stream")
        else:
            self.answer(200, json.dumps(body))

    def read_body(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        while self.headers["Transfer-Encoding"] == "chunked" and (size := int(self.rfile.readline(), 16)):
            body += self.rfile.read(size + 2)[:-2]
        return gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body

    def answer(self, status, text, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def as_server_sent(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"


@contextmanager
def serving(script):
    """Yields the server, which has a `url`, the `exports` that it was sent, and the hosts that it `refused`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.exports, server.refused = script, [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server
        finally:
            server.shutdown()
