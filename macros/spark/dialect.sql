{# Spark's spelling of the macros in macros/engine/, which say what each one means. #}

{% macro spark__am_text_literal(value) %}'{{ value | replace('\\', '\\\\') | replace("'", "\\'") }}'{% endmacro %}

{% macro spark__am_to_text(text) %}nullif(trim({{ text }}), ''){% endmacro %}

{% macro spark__am_matches(text, pattern) %}({{ text }} rlike {{ am_text_literal('\\A(?:' ~ pattern ~ ')\\z') }}){% endmacro %}

{% macro spark__am_matches_column(text, pattern) %}({{ text }} rlike '^(?:' || {{ pattern }} || ')$'){% endmacro %}

{% macro spark__am_finds(text, pattern) %}({{ text }} rlike {{ am_text_literal(pattern) }}){% endmacro %}

{% macro spark__am_rewrite(text, pattern, replacement) -%}
    regexp_replace({{ text }}, {{ am_text_literal(pattern) }}, {{ am_text_literal(replacement | replace('\\', '$')) }})
{%- endmacro %}

{% macro spark__am_lookup_key(columns) %}shiftrightunsigned(xxhash64({{ columns }}), 1){% endmacro %}

{% macro spark__am_byte_length(text) %}octet_length({{ text }}){% endmacro %}

{% macro spark__am_from_base64(text) %}try_to_binary({{ text }}, 'base64'){% endmacro %}

{% macro spark__am_stable_number(text) %}cast(conv(left(md5({{ text }}), 15), 16, 10) as bigint){% endmacro %}


{% macro spark__am_json_parse(json, shape) -%}
    case when get_json_object({{ json }}, '$') is not null
        then from_json({{ json }}, '{{ am_spark_type(shape) }}', map('allowSingleQuotes', 'false'))
    end
{%- endmacro %}

{% macro am_spark_type(shape) -%}
    {%- if shape is string -%}
        string
    {%- elif shape is mapping -%}
        struct<{% for name, part in shape.items() %}`{{ name }}`: {{ am_spark_type(part) }}{{ ', ' if not loop.last }}{% endfor %}>
    {%- else -%}
        array<{{ am_spark_type(shape[0]) }}>
    {%- endif -%}
{%- endmacro %}

{% macro spark__am_json_text(json, path) %}get_json_object({{ json }}, '{{ path }}'){% endmacro %}

{% macro spark__am_json_path(keys) %}${% for key in keys %}[{{ key if key.isdigit() else "'" ~ key ~ "'" }}]{% endfor %}{% endmacro %}

{% macro spark__am_json_at(text, path) %}get_json_object({{ text }}, {{ path }}){% endmacro %}

{% macro spark__am_json_is_string(json, path) -%}
    (schema_of_variant(try_variant_get(try_parse_json({{ json }}), {{ am_text_literal(path) }})) <=> 'STRING')
{%- endmacro %}

{% macro spark__am_each(list, name, expression) %}transform({{ list }}, {{ name }} -> {{ expression }}){% endmacro %}

{% macro spark__am_keep(list, name, condition) %}filter({{ list }}, {{ name }} -> {{ condition }}){% endmacro %}

{% macro spark__am_struct_of(fields) -%}
    named_struct({% for name, value in fields.items() %}'{{ name }}', {{ value }}{{ ', ' if not loop.last }}{% endfor %})
{%- endmacro %}

{% macro spark__am_list_size(list) %}cast(array_size({{ list }}) as bigint){% endmacro %}

{% macro spark__am_list_least(list) %}array_min({{ list }}){% endmacro %}

{% macro spark__am_list_product(list) %}aggregate({{ list }}, 1D, (product, factor) -> product * factor){% endmacro %}

{% macro spark__am_or_empty(list) %}coalesce({{ list }}, array()){% endmacro %}

{% macro spark__am_unnest_or_null(list, element, position) -%}
    {{ am_unnest_numbered('case when array_size(' ~ list ~ ') > 0 then ' ~ list ~ ' else array(null) end', element, position) }}
{%- endmacro %}

{% macro spark__am_unnest_numbered(list, element, position) -%}
    inline(transform({{ list }}, (e, i) -> named_struct('e', e, 'i', i + 1L))) as ({{ element }}, {{ position }})
{%- endmacro %}

{% macro spark__am_list_place(list, element) %}nullif(cast(array_position({{ list }}, {{ element }}) as int), 0){% endmacro %}

{% macro spark__am_list_element(list, place) %}get({{ list }}, {{ place }} - 1){% endmacro %}

{% macro spark__am_list_of(elements) %}array({{ elements | join(', ') }}){% endmacro %}

{% macro spark__am_list_sorted(list) %}sort_array({{ list }}){% endmacro %}

{% macro spark__am_list_between(first, last) %}sequence({{ first }}, {{ last }}){% endmacro %}

{% macro spark__am_unnest_each(list) %}explode({{ list }}){% endmacro %}

{% macro spark__am_collect(value, condition) -%}
    sort_array(collect_list(case when {{ condition }} then {{ value }} end))
{%- endmacro %}


{% macro spark__am_micros_of(time) %}unix_micros({{ time }}){% endmacro %}

{% macro spark__am_from_micros(micros) %}timestamp_micros({{ micros }}){% endmacro %}

{% macro spark__am_from_iso(text) %}try_cast({{ text }} as timestamp){% endmacro %}

{% macro spark__am_date_in_zone(time, zone) %}to_date(from_utc_timestamp({{ time }}, {{ am_text_literal(zone) }})){% endmacro %}

{% macro spark__am_midnight_in_zone(date, zone) -%}
    to_utc_timestamp(cast({{ date }} as timestamp), {{ am_text_literal(zone) }})
{%- endmacro %}

{% macro spark__am_percentile(value, rank) -%}
    percentile({{ value }}, array(0.5, 0.95, 0.99))[{{ [50, 95, 99].index(rank) }}]
{%- endmacro %}


{% macro spark__am_whole_quotient(dividend, divisor) %}(({{ dividend }}) div {{ divisor }}){% endmacro %}

{% macro spark__am_to_units(dollars) %}cast({{ dollars }} * 1000000000000 as bigint){% endmacro %}

{% macro spark__am_from_units(units) %}cast(cast({{ units }} as decimal(18, 0)) * 0.000000000001 as decimal(18, 12)){% endmacro %}


{# Spark's recursion cannot join a step with itself, so each trace is climbed as one array. #}
{% macro spark__am_climb(nodes, steps) -%}
    {%- set start = {'node': 'low.node', 'above': 'low.parent', 'place': 'cast(array_position(tree.node, low.parent) as int)'} -%}
    {%- set step = {'node': 'low.node'} -%}
    {%- for column, value in dict({'above': 'high.above', 'place': 'high.place'}, **steps).items() -%}
        {%- do start.setdefault(column, 'low.' ~ column) -%}
        {%- do step.update({column: value | replace('high.', 'element_at(seen, low.place).')}) -%}
    {%- endfor -%}
    select inline(aggregate(
        sequence(0, ceil(log2(size(tree)))),
        transform(tree, low -> {{ am_struct_of(start) }}),
        (seen, turn) -> transform(seen, low -> case when low.place is null then low else {{ am_struct_of(step) }} end)
    ))
    from (select collect_list(struct(node, parent, {{ steps | join(', ') }})) as tree from {{ nodes }} group by trace_key)
{%- endmacro %}
