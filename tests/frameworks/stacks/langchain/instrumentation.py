import atexit

import common


def instrument(name):
    """Turns one instrumentation on. Returns the callbacks to run with, and the caller's metadata in its terms."""
    callbacks, metadata = [], dict(common.METADATA)
    if name == "openinference":
        from openinference.instrumentation.langchain import LangChainInstrumentor

        LangChainInstrumentor().instrument(tracer_provider=common.tracer_provider())
    elif name == "openllmetry":
        from opentelemetry.instrumentation.langchain import LangchainInstrumentor

        LangchainInstrumentor().instrument(tracer_provider=common.tracer_provider())
    elif name == "otel":
        from opentelemetry.instrumentation.genai.langchain import LangChainInstrumentor

        LangChainInstrumentor().instrument(tracer_provider=common.tracer_provider())
    elif name == "langsmith":
        from langchain_core.tracers.langchain import wait_for_all_tracers

        common.tracer_provider()
        atexit.register(wait_for_all_tracers)
    elif name == "langfuse":
        from langfuse import Langfuse
        from langfuse.langchain import CallbackHandler
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

        Langfuse(span_exporter=OTLPSpanExporter())
        callbacks.append(CallbackHandler())
        for key in ("session_id", "user_id"):
            metadata[f"langfuse_{key}"] = metadata.pop(key)
    elif name == "mlflow":
        import mlflow

        mlflow.langchain.autolog()
    return callbacks, metadata
