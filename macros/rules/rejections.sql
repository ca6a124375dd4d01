{#
    Why a record is rejected. The reject_* macros are `when` branches for a staging model's `case`, where
    `payload` is the raw text and `doc` its fields. A reason names the field and never quotes a value.
#}

{% macro expected(kind) -%}
    {{ {
        'count': 'a whole number from 0 to 10 billion',
        'millis': 'a number of milliseconds from 0 to 10 billion',
        'dollars': 'an amount from 0 to under 1 million',
        'time': 'an ISO 8601 or epoch time in the years 2000 to 2099',
    }[kind] }}
{%- endmacro %}


{% macro is_unreadable(text, value) -%}
    case when {{ text }} is not null and {{ value }} is null then trim({{ text }}) <> '' end
{%- endmacro %}


{# Objects, arrays, booleans and NaN arrive as their JSON text, so only text that looks like one is checked. #}
{% macro is_not_text(json, text, field) -%}
    case
        when ascii({{ text }}) in (91, 123) or {{ text }} in ('true', 'false', 'NaN', 'Infinity')
            then not {{ json_is_string(json, '$.' ~ field) }}
    end
{%- endmacro %}


{% macro is_out_of_range(time) -%}
    ({{ time }} is null or {{ time }} < timestamp '2000-01-01 00:00:00' or {{ time }} >= timestamp '2100-01-01 00:00:00')
{%- endmacro %}


{# `lacks_shape` is true when the record has not even the first field of its stream. #}
{% macro reject_malformed(stream, lacks_shape, otherwise) -%}
    when problem is not null then problem
    when {{ lacks_shape }} then case
        when payload = 'null' then 'the record is a JSON null, as a Kafka tombstone becomes'
        {%- if stream == 'otlp' %}{{ reject_other_trace_formats() }}{% endif %}
        when doc is null then 'the record is not valid JSON'
        when not {{ matches('payload', '(?s)\\s*\\{.*') }} then 'the record is not a JSON object'
        {%- for other, fields in {
            'agent_runs': ['ts', 'agent'], 'agent_traces': ['timestamp', 'agent_id'], 'otlp': ['resourceSpans'],
        }.items() if other != stream %}
        when {% for field in fields %}{{ json_text('payload', '$.' ~ field) }} is not null{{ ' and ' if not loop.last }}{% endfor %}
            then '{{ otherwise }}; this looks like an {{ other }} record, so move the file to inbox/{{ other }}/'
        {%- endfor %}
        else '{{ otherwise }}'
    end
{%- endmacro %}


{% macro reject_bad_time(stream, field, value) -%}
    {{ reject_malformed(stream, to_text('doc.' ~ field) ~ ' is null', field ~ ' is missing') }}
    when {{ is_out_of_range(value) }} then '{{ field }} is not {{ expected("time") }}'
{%- endmacro %}


{% macro reject_not_text(fields) -%}
    {%- for field in fields %}
    when {{ is_not_text('payload', 'doc.' ~ field, field) }} then '{{ field }} is not text'
    {%- endfor %}
{%- endmacro %}


{% macro reject_unreadable(field, value, kind, text=none) -%}
    when {{ is_unreadable(text or 'doc.' ~ field, value) }} then '{{ field }} is not {{ expected(kind) }}'
{%- endmacro %}


{% macro reject_bad_counts(fields) -%}
    {%- for field in fields %}
    {{ reject_unreadable(field, 'given_' ~ field, 'count') }}
    {%- endfor %}
{%- endmacro %}


{# The last branches of the `case`. #}
{% macro reject_bad_tool_calls(field, entries) -%}
    {%- set problem -%}
        case
            when {{ to_text('tool.doc.name') }} is null then '{{ field }} has an entry with no name'
            when {{ is_not_text('tool.json', 'tool.doc.name', 'name') }} then '{{ field }} has a name that is not text'
            {{ reject_unreadable(field ~ ' has an ms that', to_millis('tool.doc.ms'), 'millis', 'tool.doc.ms') }}
        end
    {%- endset -%}
    when case
        when doc.{{ field }} is null and contains(payload, '{{ field }}')
            then trim({{ json_text('payload', '$.' ~ field) }}) <> ''
    end then '{{ field }} is not an array'
    else {{ list_least(each(entries, 'tool', problem)) }}
{%- endmacro %}
