{# The OTLP/JSON format. #}

{# The parts of an export that we read, with Tempo's and Jaeger's names for them. #}
{% macro am_otlp_shape() %}
    {%- set value = dict.fromkeys(['stringValue', 'intValue', 'doubleValue', 'boolValue'], 'text') -%}
    {%- set attributes = [{'key': 'text', 'value': value}] -%}
    {%- set span = dict.fromkeys(['traceId', 'spanId', 'parentSpanId', 'name', 'startTimeUnixNano', 'endTimeUnixNano'], 'text') -%}
    {%- do span.update({
        'attributes': attributes, 'events': [{'attributes': attributes}], 'status': {'code': 'text', 'message': 'text'}
    }) -%}
    {%- set scopes = [{'scope': {'name': 'text'}, 'instrumentationLibrary': {'name': 'text'}, 'spans': [span]}] -%}
    {%- set resources = [{'resource': {'attributes': attributes}, 'scopeSpans': scopes, 'instrumentationLibrarySpans': scopes}] -%}
    {%- set export = {'resourceSpans': resources} -%}
    {{ return(dict(export, batches=resources, trace=export, result=export)) }}
{% endmacro %}


{% macro am_resources_of(doc) -%}
    coalesce({{ doc }}.resourceSpans, {{ doc }}.batches, {{ doc }}.trace.resourceSpans, {{ doc }}.result.resourceSpans)
{%- endmacro %}


{% macro am_scope_name(scoped) -%}
    coalesce({{ scoped }}.scope.name, {{ scoped }}.instrumentationLibrary.name, '')
{%- endmacro %}


{% macro am_scopes_of(resource) -%}
    coalesce({{ resource }}.scopeSpans, {{ resource }}.instrumentationLibrarySpans)
{%- endmacro %}


{% macro am_has_spans(resources) -%}
    {%- set in_scopes = am_list_least(am_each(am_scopes_of('r'), 's', '-' ~ am_list_size('s.spans'))) -%}
    coalesce({{ am_list_least(am_each(resources, 'r', in_scopes)) }} < 0, false)
{%- endmacro %}


{# A trace or span id in lower-case hex. Protobuf's own JSON encoders write base64. #}
{% macro am_to_hex_id(text) -%}
    case
        when length({{ text }}) in (12, 24) and {{ am_matches(text, '[\\w+/-]{11}=|[\\w+/-]{22}==') }}
            then lower(hex({{ am_from_base64("translate(" ~ text ~ ", '-_', '+/')") }}))
        else lower({{ am_to_text(text) }})
    end
{%- endmacro %}


{# Rounded half up. #}
{% macro am_millis_between(start, end) -%}
    {{ am_whole_quotient(am_micros_of(end) ~ ' - ' ~ am_micros_of(start) ~ ' + 500', 1000) }}
{%- endmacro %}


{# A `when` branch for each known format of traces that is not OTLP. Each has a pattern for its text, and the remedy. #}
{% macro am_reject_other_trace_formats() -%}
    {%- set exporter = "export with OpenTelemetry's OTLP JSON file exporter" -%}
    {%- for format, pattern, remedy in [
        ("Jaeger's JSON", '"operationName"\\s*:', "fetch the traces from Jaeger's /api/v3, or use the Collector's file exporter"),
        ("Zipkin's JSON", '"localEndpoint"\\s*:', "use the Collector's zipkin receiver and file exporter"),
        ('a Langfuse download', '"(observations|parentObservationId|projectId|usageDetails)"\\s*:', exporter ~ ", added to Langfuse's tracer provider"),
        ('a LangSmith download', '"run_type"\\s*:', 'set LANGSMITH_TRACING_MODE=otel, and ' ~ exporter),
        ('a Phoenix download', '"span_kind"\\s*:', exporter),
        ("protobuf's JSON with its own field names", '"resource_spans"\\s*:', 'write them in camel case, as resourceSpans'),
        ('an MLflow download', '"mlflow\\.traceRequestId"\\s*:', 'set OTEL_EXPORTER_OTLP_TRACES_ENDPOINT to a Collector with a file exporter'),
        ("the SDK's console output", '"kind"\\s*:\\s*"SpanKind\\.|"SpanContext"\\s*:|\\btraceId: .[0-9a-f]{32}', 'replace ConsoleSpanExporter, and ' ~ exporter),
    ] %}
    when {{ am_finds('payload', pattern) }}
        then {{ am_text_literal('this is ' ~ format ~ ', not OTLP; ' ~ remedy) }}
    {%- endfor %}
{%- endmacro %}


{# A traced run's id, from its span's node: negative, to stay apart from the records' ids. #}
{% macro am_run_id_of(node) %}(-1 - {{ node }}){% endmacro %}


{# `when` branches for the names and ids of a span that later models repeat. Its own name may be a prompt, and is not. #}
{% macro am_reject_long_span_names() -%}
    {%- set names = {
        'traceId': ['span.traceId'], 'spanId': ['span.spanId'], 'parentSpanId': ['span.parentSpanId'], 'the scope': ['scope'],
        'service.name': ['resource.service'], 'the agent': ['doc.agent', 'doc.agent_id'], 'the tool': ['doc.tool'],
        'the model': ['doc.model', 'doc.response_model'], 'the provider': ['doc.provider'], 'the call id': ['doc.call_id'],
        'the session': ['doc.session', 'doc.thread', 'resource.session'], 'the status': ['doc.status', 'resource.status'],
    } -%}
    {%- for label in am_span_labels() -%}
        {%- do names.update({label.removeprefix('dim_'): ['own_' ~ label, 'resource.' ~ label]}) -%}
    {%- endfor -%}
    {%- for name, texts in names.items() %}
    when {% for text in texts %}{{ am_is_too_long(text) }}{{ ' or ' if not loop.last }}{% endfor %}
        then '{{ name }} {{ am_too_long() }}'
    {%- endfor %}
{%- endmacro %}
