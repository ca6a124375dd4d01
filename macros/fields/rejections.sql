{#
    Why a record is rejected. The reject_* macros are `when` branches of a `case`, where `payload` is the raw text and
    `doc` its parsed form. A reason names the field and never quotes a value.
#}

{% macro am_expected(kind) -%}
    {{ {
        'count': 'a whole number from 0 to 10 billion',
        'millis': 'a number of milliseconds from 0 to 10 billion',
        'seconds': 'a number of seconds from 0 to 10 million',
        'dollars': 'an amount from 0 to under 1 million',
        'flag': 'true or false',
        'time': 'an ISO 8601 or epoch time in the years 2000 to 2099',
    }[kind] }}
{%- endmacro %}


{% macro am_is_unreadable(text, value) -%}
    case when {{ text }} is not null and {{ value }} is null then trim({{ text }}) <> '' end
{%- endmacro %}


{# Objects, arrays, booleans and NaN arrive as their JSON text, so only text that looks like one is checked. #}
{% macro am_is_not_text(json, text, paths) -%}
    case
        when ascii({{ text }}) in (91, 123) or {{ text }} in ('true', 'false', 'NaN', 'Infinity')
            then not ({% for path in paths %}{{ am_json_is_string(json, am_json_path(path)) }}{{ ' or ' if not loop.last }}{% endfor %})
    end
{%- endmacro %}


{% macro am_is_out_of_range(time) -%}
    ({{ time }} is null or {{ time }} < timestamp '2000-01-01 00:00:00' or {{ time }} >= timestamp '2100-01-01 00:00:00')
{%- endmacro %}


{# `lacks_shape` is true when the record has not even the first field of its stream. #}
{% macro am_reject_malformed(stream, lacks_shape, otherwise) -%}
    when problem is not null then problem
    when {{ lacks_shape }} then case
        when payload = 'null' then 'the record is a JSON null, as a Kafka tombstone becomes'
        {%- if stream == 'otlp' %}{{ am_reject_other_trace_formats() }}{% endif %}
        when doc is null then 'the record is not valid JSON'
        when not {{ am_matches('payload', '(?s)\\s*\\{.*') }} then 'the record is not a JSON object'
        {%- for other, fields in {
            'agent_runs': ['ts', 'agent'], 'agent_traces': ['timestamp', 'agent_id'], 'otlp': ['resourceSpans'],
        }.items() if other != stream %}
        when {% for field in fields %}{{ am_json_text('payload', '$.' ~ field) }} is not null{{ ' and ' if not loop.last }}{% endfor %}
            then '{{ otherwise.split(';')[0] }}; this looks like an {{ other }} record, so move the file to inbox/{{ other }}/'
        {%- endfor %}
        else '{{ otherwise }}'
    end
{%- endmacro %}


{# What can be seen from a stream's texts: a required field that is missing, or a value of the wrong JSON type. #}
{% macro am_reject_misshapen(stream, declared, places) -%}
    {%- for name, field in declared.items() if stream in field.get('required', []) %}
        {%- set is_missing = am_to_text(am_first_text(field, places[name])) ~ ' is null' -%}
        {%- set reason = am_spelling(name, field, stream) ~ ' is missing'
            ~ ('; if it has another name, give that in the var fields' if stream == 'agent_runs' else '') %}
        {{ am_reject_malformed(stream, is_missing, reason) if loop.first else 'when ' ~ is_missing ~ " then '" ~ reason ~ "'" }}
    {%- endfor %}
    {%- for name, field in declared.items() if places[name] -%}
        {%- set text, paths = am_first_text(field, places[name]), places[name] | map('first') | list -%}
        {%- if field.kind in ['text', 'label'] and not field.get('any_length') %}
    when {{ am_is_too_long(text) }}{{ ' and ascii(' ~ text ~ ') not in (91, 123)' if field.kind == 'label' }}
        then '{{ am_spelling(name, field, stream) }} {{ am_too_long() }}'
        {%- endif %}
        {%- if field.kind == 'text' %}
    when {{ am_is_not_text('payload', text, paths) }} then '{{ am_spelling(name, field, stream) }} is not text'
        {%- elif field.kind == 'tools' %}
    when {{ am_has_too_many_tools(text) }}
        then '{{ am_spelling(name, field, stream) }} has over {{ "{:,}".format(am_most("tool_calls")) }} entries'
        {%- for path in paths %}
    when case
        when {{ text }} is null and contains(payload, '{{ path[-1] }}')
            then trim({{ am_json_at('payload', am_text_literal(am_json_path(path))) }}) <> ''
    end then '{{ am_spelling(name, field, stream) }} is not an array'
        {%- endfor %}{% endif -%}
    {%- endfor %}
{%- endmacro %}


{# Why a record's first unreadable field is so, from the columns of `am_field_texts` and `am_field_values`. #}
{% macro am_unreadable_field() -%}
    {%- set last = [] -%}
    case
    {%- for name, field in am_fields().items() if field.kind in ['time', 'count', 'millis', 'seconds', 'dollars', 'flag', 'tools'] %}
        {%- set value = 'given_' ~ name -%}
        {%- set called -%}
            case source {% for stream in am_record_streams() %}when '{{ stream }}' then '{{ am_spelling(name, field, stream) }}' {% endfor %}end
        {%- endset -%}
        {%- if field.kind == 'tools' %}
        {%- do last.append(called ~ ' || ' ~ am_list_least(am_each(value, 'tool', am_tool_problem()))) %}
        {%- else %}
        when {{ am_is_unreadable(name ~ '_text', value) }}
            {%- if field.kind == 'time' %} or ({{ value }} is not null and {{ am_is_out_of_range(value) }}){% endif %}
            {#- Python's str() of a flag that is not set, as LiteLLM writes cache_hit. -#}
            {%- if field.kind == 'flag' %} and {{ name }}_text <> 'None'{% endif %}
            then {{ called }} || ' is not {{ am_expected(field.kind) }}'
        {%- endif -%}
    {%- endfor %}
        else {{ last | join }}
    end
{%- endmacro %}


{% macro am_tool_problem() -%}
    case
        when tool.name is null then ' has an entry with no name'
        when tool.name = '' then ' has a name that is not text'
        when {{ am_is_too_long('tool.name') }} then ' has a name that {{ am_too_long() }}'
        when tool.ms < 0 then ' has an ms that is not {{ am_expected("millis") }}'
    end
{%- endmacro %}


{# What a stream calls a field. #}
{% macro am_spelling(name, field, stream) -%}
    {{ field.get(stream, [name])[0] }}
    {%- if 'own' in field and stream == 'agent_runs' %} ({{ field.own | join(' or ') }}){% endif -%}
{%- endmacro %}


{% macro am_reject_unreadable(field, value, kind, text=none) -%}
    when {{ am_is_unreadable(text or 'doc.' ~ field, value) }} then '{{ field }} is not {{ am_expected(kind) }}'
{%- endmacro %}
