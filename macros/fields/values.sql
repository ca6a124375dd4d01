{# How a field's text becomes a value. Each macro gives null for text that it cannot read. #}

{# Select-list items: each field's value as given_<name>, from its text. #}
{% macro am_field_values() -%}
    {%- set readers = {
        'text': am_to_text, 'label': am_to_label, 'code': am_to_text, 'count': am_to_count, 'millis': am_to_millis, 'seconds': am_seconds_to_millis,
        'dollars': am_to_dollars, 'time': am_to_time, 'flag': am_to_flag, 'error': am_to_error, 'tools': am_to_tool_calls,
    } -%}
    {%- for field in am_fields().values() if field.kind != 'object' %}
    {{ readers[field.kind](field.column ~ '_text') }} as given_{{ field.column }}{{ ',' if not loop.last }}
    {%- endfor %}
{%- endmacro %}


{% macro am_value_columns() %}
    {%- set columns = [] -%}
    {%- for field in am_fields().values() if field.kind != 'object' %}{% do columns.append('given_' ~ field.column) %}{% endfor -%}
    {{ return(columns) }}
{% endmacro %}


{# An object under a label's name could hold anything, and is not published. #}
{% macro am_to_label(text) %}case when ascii({{ text }}) not in (91, 123) then {{ am_to_text(text) }} end{% endmacro %}


{% macro am_to_count(text) -%}
    case
        when try_cast({{ text }} as double) between 0 and 1e10 and floor(try_cast({{ text }} as double)) = try_cast({{ text }} as double)
            then try_cast(try_cast({{ text }} as double) as bigint)
    end
{%- endmacro %}


{% macro am_to_millis(text) -%}
    case
        when try_cast({{ text }} as double) between 0 and 1e10
            then try_cast(floor(try_cast({{ text }} as double) + 0.5) as bigint)
    end
{%- endmacro %}


{% macro am_seconds_to_millis(text) -%}
    case when {{ text }} is not null then {{ am_to_millis('round(try_cast(' ~ text ~ ' as double) * 1000, 6)') }} end
{%- endmacro %}


{% macro am_to_flag(text) -%}
    case
        when lower(trim({{ text }})) in ('true', 'yes', '1', '1.0') then true
        when lower(trim({{ text }})) in ('false', 'no', '0', '0.0') then false
    end
{%- endmacro %}


{# An error as text or as an object. Null if it is false, 0 or empty, or an object of such values. #}
{% macro am_to_error(text) -%}
    {%- set nothing = '(?:null|none|false|0|""|\\{\\}|\\[\\])' -%}
    case
        when not {{ am_matches(text, '(?i) *(?:' ~ nothing ~ '|\\{(?:"[^"]*":' ~ nothing ~ ',?)*\\})? *') }} then {{ text }}
    end
{%- endmacro %}


{# Dollars are decimals, so that a total is exact and does not depend on the order of its terms. #}
{% macro am_to_dollars(text) -%}
    case when try_cast({{ text }} as double) >= 0 then try_cast(try_cast({{ text }} as double) as decimal(18, 12)) end
{%- endmacro %}


{#
    A number with a fraction as `json` spells it. Parsing makes it a double, which can round an epoch to the next
    microsecond, and so into the next window.
#}
{% macro am_as_written(text, json) -%}
    {%- set numbers = 'regexp_extract_all(' ~ json ~ ', ' ~ am_text_literal('[:,\\[]\\s*(\\d{9,}\\.\\d+)') ~ ', 1)' -%}
    {%- set same = am_keep(numbers, 'n', 'cast(n as double) = try_cast(' ~ text ~ ' as double)') -%}
    case
        when contains({{ text }}, ':') or not contains({{ text }}, '.') then {{ text }}
        when not contains({{ json }}, {{ text }}) then coalesce({{ am_list_element(same, 1) }}, {{ text }})
        else {{ text }}
    end
{%- endmacro %}


{#
    An epoch in 2000-2099 has 9 or 10 digits of seconds, then three more for each finer unit. Its first 15 or 16
    digits are therefore its microseconds, cut and never rounded.
#}
{% macro am_to_time(text) -%}
    {%- set offset = '[+-](?:[01]\\d|2[0-3])' -%}
    {%- set common_iso = '\\d{4}-\\d\\d-\\d\\d[T ]\\d\\d:\\d\\d:\\d\\d(?:\\.\\d+)?' -%}
    {%- set epoch = ' *(?:9\\d{8}|[1-8]\\d{9})(?:\\d{3}){0,3}(?:\\.\\d+)? *' -%}
    {%- set any_iso = '^ *(\\d{4})-?(\\d\\d)-?(\\d\\d)[Tt ](\\d\\d):?(\\d\\d)(?::?(\\d\\d)(?:[.,](\\d+))?)?'
        ~ ' ?(?:[Zz]|UTC|(' ~ offset ~ '(?::?[0-5]\\d)?))? *$' -%}
    case
        when {{ am_matches(text, common_iso ~ '(?:Z|\\+00:00)?') }} then try_cast({{ text }} as timestamp)
        when {{ am_matches(text, common_iso ~ offset ~ ':[0-5]\\d') }} then {{ am_from_iso(text) }}
        when {{ am_matches(text, epoch) }} then {{ am_from_micros(
            "cast(rpad(replace(trim(" ~ text ~ "), '.', ''), case when ltrim(" ~ text ~ ") like '9%' then 15 else 16 end, '0') as bigint)"
        ) }}
        when {{ am_matches(text, any_iso) }} then {{ am_from_iso(
            "replace(" ~ am_rewrite(text, any_iso, '\\1-\\2-\\3 \\4:\\5:\\6.\\70\\8') ~ ", ':.', ':00.')"
        ) }}
    end
{%- endmacro %}


{#
    A JSON list of tool calls, each a name, {name, ms, error} or OpenAI's form, as a list of {name, ms, error_type}.
    A name that is not text becomes empty, and an unreadable ms -1, for `am_tool_problem` to find. A record with a
    `shape_problem` has none, since it may have too many.
#}
{% macro am_to_tool_calls(list) -%}
    {%- set doc = am_json_parse('entry', {'name': 'text', 'ms': 'text', 'error': 'text', 'function': {'name': 'text'}}) -%}
    {%- set parsed = am_each(am_or_empty('case when shape_problem is null then ' ~ list ~ ' end'), 'entry', am_struct_of({
        'text': 'entry', 'doc': "case when ascii(entry) = 123 then " ~ doc ~ ' end'
    })) -%}
    {%- set name -%}
        case
            when t.doc is null then case when t.text not like '["%' and ascii(t.text) <> 123 then {{ am_to_text('t.text') }} end
            when t.doc.name is null then nullif(t.doc.function.name, '')
            when {{ am_is_not_text('t.text', 't.doc.name', [['name']]) }} then ''
            else {{ am_to_text('t.doc.name') }}
        end
    {%- endset -%}
    {%- set error -%}
        case when {{ am_to_error('e') }} is not null then {{ am_error_type(am_exception_in('e'), 'e') }} end
    {%- endset -%}
    {{ am_each(parsed, 't', am_struct_of({
        'name': name,
        'ms': 'coalesce(' ~ am_to_millis('t.doc.ms') ~ ", case when trim(t.doc.ms) <> '' then -1 end)",
        'error_type': 'case when t.doc.error is not null then ' ~ am_let('t.doc.error', 'e', error) ~ ' end',
    })) }}
{%- endmacro %}
