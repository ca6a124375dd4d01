{# How a field's text becomes a value. Each macro gives null for text that it cannot read. #}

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


{# A JSON list of tool calls, each a name or {name, ms, error}, as a list of those three texts and the entry itself. #}
{% macro tool_entries(list) -%}
    {%- set null_text = 'cast(null as string)' -%}
    {%- set fields -%}
        case
            when ascii(entry) = ascii('"') then {{ struct_of({'name': json_text('entry', '$'), 'ms': null_text, 'error': null_text}) }}
            when ascii(entry) = ascii('{') then {{ json_fields('entry', ['name', 'ms', 'error']) }}
        end
    {%- endset -%}
    {{ each(or_empty(json_texts(list)), 'entry', struct_of({'json': 'entry', 'doc': fields})) }}
{%- endmacro %}


{% macro to_tool_calls(entries) -%}
    {{ each(entries, 'tool', struct_of({
        'name': to_text('tool.doc.name'),
        'ms': to_millis('tool.doc.ms'),
        'error_type': "case when lower(trim(tool.doc.error)) not in ('', 'false', '0', '{}', '[]') then "
            ~ error_type(exception_in('tool.doc.error'), 'tool.doc.error') ~ ' end',
    })) }}
{%- endmacro %}
