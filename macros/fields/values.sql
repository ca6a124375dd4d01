{# How a field's text becomes a value. Each macro gives null for text that it cannot read. #}

{# Select-list items: each field's value as given_<name>, from its text. #}
{% macro field_values() -%}
    {%- set readers = {
        'text': to_text, 'label': to_text, 'code': to_text, 'count': to_count, 'millis': to_millis, 'seconds': seconds_to_millis,
        'dollars': to_dollars, 'time': to_time, 'flag': to_flag, 'error': to_error, 'tools': tool_entries,
    } -%}
    {%- for name, field in fields().items() if field.kind != 'object' %}
    {%- set name = field.get('column', name) %}
    {{ readers[field.kind](name ~ '_text') }} as given_{{ name }}{{ ',' if not loop.last }}
    {%- endfor %}
{%- endmacro %}


{% macro to_count(text) -%}
    case
        when try_cast({{ text }} as double) between 0 and 1e10 and try_cast({{ text }} as double) % 1 = 0
            then try_cast(try_cast({{ text }} as double) as bigint)
    end
{%- endmacro %}


{% macro to_millis(text) -%}
    case
        when try_cast({{ text }} as double) between 0 and 1e10
            then try_cast(floor(try_cast({{ text }} as double) + 0.5) as bigint)
    end
{%- endmacro %}


{% macro seconds_to_millis(text) -%}
    case when {{ text }} is not null then {{ to_millis('round(try_cast(' ~ text ~ ' as double) * 1000, 6)') }} end
{%- endmacro %}


{% macro to_flag(text) -%}
    case lower({{ text }}) when 'true' then true when '1' then true when 'false' then false when '0' then false end
{%- endmacro %}


{# An error as text or as an object. Null if it is false, 0 or empty, or an object of such values. #}
{% macro to_error(text) -%}
    {%- set nothing = '(?:null|none|false|0|""|\\{\\}|\\[\\])' -%}
    case
        when not {{ matches(text, '(?i) *(?:' ~ nothing ~ '|\\{(?:"[^"]*":' ~ nothing ~ ',?)*\\})? *') }} then {{ text }}
    end
{%- endmacro %}


{# Dollars are decimals, so that a total is exact and does not depend on the order of its terms. #}
{% macro to_dollars(text) -%}
    case when try_cast({{ text }} as double) >= 0 then try_cast(try_cast({{ text }} as double) as decimal(18, 12)) end
{%- endmacro %}


{#
    An epoch in 2000-2099 has 9 or 10 digits of seconds, then three more for each finer unit. Its first 15 or 16
    digits are therefore its microseconds, cut and never rounded.
#}
{% macro to_time(text) -%}
    {%- set offset = '[+-](?:[01]\\d|2[0-3])' -%}
    {%- set common_iso = '\\d{4}-\\d\\d-\\d\\d[T ]\\d\\d:\\d\\d:\\d\\d(?:\\.\\d+)?' -%}
    {%- set epoch = ' *(?:9\\d{8}|[1-8]\\d{9})(?:\\d{3}){0,3}(?:\\.\\d+)? *' -%}
    {%- set any_iso = '^ *(\\d{4})-?(\\d\\d)-?(\\d\\d)[Tt ](\\d\\d):?(\\d\\d)(?::?(\\d\\d)(?:[.,](\\d+))?)?'
        ~ ' ?(?:[Zz]|UTC|(' ~ offset ~ '(?::?[0-5]\\d)?))? *$' -%}
    case
        when {{ matches(text, common_iso ~ '(?:Z|\\+00:00)?') }} then try_cast({{ text }} as timestamp)
        when {{ matches(text, common_iso ~ offset ~ ':[0-5]\\d') }} then {{ from_iso(text) }}
        when {{ matches(text, epoch) }} then {{ from_micros(
            "cast(rpad(replace(trim(" ~ text ~ "), '.', ''), case when ltrim(" ~ text ~ ") like '9%' then 15 else 16 end, '0') as bigint)"
        ) }}
        when {{ matches(text, any_iso) }} then {{ from_iso(
            "replace(" ~ rewrite(text, any_iso, '\\1-\\2-\\3 \\4:\\5:\\6.\\70\\8') ~ ", ':.', ':00.')"
        ) }}
    end
{%- endmacro %}


{# A JSON list of tool calls, each a name, {name, ms, error} or OpenAI's form, as a list of {json, name, ms, error}. #}
{% macro tool_entries(list) -%}
    {%- set doc = json_parse('entry', {'name': 'text', 'ms': 'text', 'error': 'text', 'function': {'name': 'text'}}) -%}
    {%- set parsed = each(or_empty(json_texts(list)), 'entry', struct_of({
        'json': 'entry', 'doc': "case when ascii(entry) = ascii('{') then " ~ doc ~ ' end'
    })) -%}
    {%- set name -%}
        case when ascii(t.json) = ascii('"') then {{ json_text('t.json', '$') }} else coalesce(t.doc.name, t.doc.function.name) end
    {%- endset -%}
    {{ each(parsed, 't', struct_of({'json': 't.json', 'name': name, 'ms': 't.doc.ms', 'error': 't.doc.error'})) }}
{%- endmacro %}


{% macro to_tool_calls(entries) -%}
    {%- set error = error_type(exception_in('tool.error'), 'tool.error') -%}
    {{ each(entries, 'tool', struct_of({
        'name': to_text('tool.name'),
        'ms': to_millis('tool.ms'),
        'error_type': 'case when ' ~ to_error('tool.error') ~ ' is not null then ' ~ error ~ ' end',
    })) }}
{%- endmacro %}
