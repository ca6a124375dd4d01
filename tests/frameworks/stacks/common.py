"""What the Python stacks share: the cases, the tools, and an exporter to the endpoint that the environment names."""

from contextlib import contextmanager

CASES = ("plain", "parallel", "recovered", "failing", "stream", "delegate", "metadata")
METADATA = {"tenant_id": "acme", "session_id": "s-1", "user_id": "u-1"}
# The arguments of OpenInference's `using_attributes`.
OPENINFERENCE = {"session_id": METADATA["session_id"], "user_id": METADATA["user_id"], "metadata": METADATA}
INSTRUCTIONS = "Follow these confidential instructions."


def prompt(case):
    return f"case:{case} confidential"


def weather(city: str) -> str:
    """The weather in a city."""
    return "A confidential forecast."


def lookup_order(order: str) -> str:
    """Finds an order."""
    raise ValueError("A confidential fault.")


@contextmanager
def attempt(case):
    """Lets the provider's error through only where it is not the case's purpose."""
    try:
        yield
    except Exception:
        if case != "failing":
            raise


def tracer_provider():
    """Sets the global provider, which sends its spans when the process ends."""
    from opentelemetry import trace
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    return provider
