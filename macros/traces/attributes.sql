{# How the rows of `am_emitters` are applied to a span's attributes. #}

{# The keys that we look for in a caller's metadata, wherever each emitter puts it. #}
{% macro am_metadata_keys() %}
    {%- set tenant = am_setting('otlp_tenant_attribute') -%}
    {%- set keys = {
        'tenant_id': [tenant] + (['tenant_id', 'tenantId'] if tenant == 'tenant.id' else []),
        'status': [am_setting('otlp_status_attribute')],
        'session': ['session_id', 'sessionId'],
        'thread': ['thread_id', 'threadId'],
        'graph_step': ['langgraph_checkpoint_ns', 'langgraph_node'],
    } -%}
    {%- for name, field in am_fields().items() if field.kind == 'label' -%}
        {%- do keys.update({field.column: field.get('spans', [name])}) -%}
    {%- endfor -%}
    {{ return(keys) }}
{% endmacro %}


{# The text that a run takes from its own span, else one above, else one beneath, else the resource. #}
{% macro am_span_labels() %}
    {{ return(['tenant_id'] + am_label_columns() + (['own_agent'] if 'agent' in am_setting('fields') else [])) }}
{% endmacro %}


{# Rows for the var `fields`. A path is an attribute's key, or leads into the JSON of one. #}
{% macro am_own_conventions() %}
    {%- set rows = [] -%}
    {%- for name, field in am_fields().items() if 'span_field' in field or field.kind == 'label' -%}
        {%- set row = {'emitter': 'the var fields', 'field': field.get('span_field') or field.column} -%}
        {%- for path in field.get('own', []) -%}
            {%- set keys = am_readings(path)[0] -%}
            {%- do rows.append(dict(row, key=path)) -%}
            {%- for cut in range(1, keys | length) %}{% do rows.append(dict(row, key=keys[:cut] | join('.'), path=keys[cut:])) %}{% endfor -%}
        {%- endfor -%}
    {%- endfor -%}
    {{ return(rows) }}
{% endmacro %}


{# Every row of `am_emitters` as a mapping with its `emitter` and `field`, in order of precedence. #}
{% macro am_span_conventions() %}
    {%- set of_metadata, rows, in_metadata = [], [], am_metadata_keys() -%}
    {%- for emitter, places in am_emitters().items() -%}
        {%- for place in places.pop('metadata', []) -%}
            {%- for field, keys in in_metadata.items() -%}
                {#- A thread_id of the span's own is the operating system's. -#}
                {%- for key in keys if place or field != 'thread' -%}
                    {%- set row = {'key': place[:-1], 'path': [key]} if place.endswith(':') else {'key': place ~ key} -%}
                    {%- do of_metadata.append(dict(row, emitter=emitter, field=field)) -%}
                {%- endfor -%}
            {%- endfor -%}
        {%- endfor -%}
        {%- for field, entries in places.items() -%}
            {%- for entry in entries -%}
                {%- set row = dict({'key': entry} if entry is string else entry, emitter=emitter, field=field) -%}
                {%- do row.update({'path': row.path.split('.')} if row.path else {}) -%}
                {%- for like, gives in row.pop('values', {}).items() -%}
                    {%- do rows.append(dict(row, gives=gives, **{'is': like})) -%}
                {%- else -%}
                    {%- do rows.append(row) -%}
                {%- endfor -%}
            {%- endfor -%}
        {%- endfor -%}
    {%- endfor -%}
    {{ return(am_own_conventions() + of_metadata + rows) }}
{% endmacro %}


{% macro am_convention_values(row) -%}
    {%- set path = row.get('path') -%}
    {%- for value in [
        row.emitter, row.field, row.key, path and am_json_path(path), path and path[-1],
        row.get('pattern'), row.get('is'), row.get('span'), row.get('scope'), row.get('gives'),
    ] -%}
        {{ 'null' if value is none else am_text_literal(value) }}{{ ', ' if not loop.last }}
    {%- endfor -%}
{%- endmacro %}


{# A query for one row: each key that has conventions, and the list of them for each. #}
{% macro am_indexed_conventions(conventions) -%}
    {%- set columns = ['rank', 'field', 'path', 'leaf', 'pattern', 'value_like', 'span_like', 'scope_like', 'gives'] -%}
    select {{ am_each('entries', 'entry', 'entry.key') }} as known_keys, {{ am_each('entries', 'entry', 'entry.rules') }} as rules
    from (
        select {{ am_collect(am_struct_from(['key', 'rules']), 'true') }} as entries
        from (
            select key, {{ am_collect(am_struct_from(columns), 'true') }} as rules
            from {{ conventions }}
            group by key
        )
    )
{%- endmacro %}


{# OTLP attributes as a list of {key, text}. #}
{% macro am_attribute_texts(attributes) -%}
    {{ am_each(am_as_part(attributes), 'a', am_struct_of({
        'key': 'a.key', 'text': 'coalesce(a.value.stringValue, a.value.intValue, a.value.doubleValue, a.value.boolValue)'
    })) }}
{%- endmacro %}


{# Those of such a list that have conventions and a value, with their `place` among the known keys. #}
{% macro am_known_attributes(attributes) -%}
    {#- Some emitters write a word for a missing value, and some write every value as JSON. -#}
    {%- set text -%}
        case
            when a.text in ('', '""', 'null', 'None', 'NaN', 'undefined') then null
            when a.text like '"%"' then {{ am_json_at('a.text', "'$'") }}
            else a.text
        end
    {%- endset -%}
    {%- set placed = am_each(attributes, 'a', am_struct_of({'place': am_list_place('known_keys', 'a.key'), 'text': 'a.text'})) -%}
    {%- set cleaned = am_each(am_keep(placed, 'a', 'a.place is not null'), 'a', am_struct_of({'place': 'a.place', 'text': text})) -%}
    {{ am_each(am_keep(cleaned, 'a', 'a.text is not null'), 'a', am_struct_of({
        'place': 'a.place', 'text': 'a.text', 'folded': 'lower(left(a.text, 200))'
    })) }}
{%- endmacro %}


{# What the conventions find in `am_known_attributes`: {rank, field, text} for each row with a value, the best first. #}
{% macro am_findings(known, span_name, scope) -%}
    {%- set applies -%}
        case
            when rule.scope_like is not null and {{ scope }} not like rule.scope_like then false
            when rule.value_like is not null and a.folded not like rule.value_like then false
            when rule.span_like is not null and {{ span_name }} not like rule.span_like then false
            else rule.leaf is null or contains(a.text, rule.leaf)
        end
    {%- endset -%}
    {%- set text -%}
        case
            when rule.pattern is not null then nullif(regexp_extract(a.text, rule.pattern, 1), '')
            when rule.path is null then coalesce(rule.gives, a.text)
            when rule.gives is null then nullif({{ am_json_at('a.text', 'rule.path') }}, '')
            when {{ am_json_at('a.text', 'rule.path') }} is not null then rule.gives
        end
    {%- endset -%}
    {%- set found = am_each(
        am_keep(am_list_element('rules', 'a.place'), 'rule', applies),
        'rule',
        am_struct_of({'rank': 'rule.rank', 'field': 'rule.field', 'text': text})
    ) -%}
    {{ am_list_sorted(am_keep('flatten(' ~ am_each(known, 'a', found) ~ ')', 'f', 'f.text is not null')) }}
{%- endmacro %}


{# A struct of the `wanted` fields, each with its best finding, after `shortened`. `fields` lists the findings' own. #}
{% macro am_best_findings(findings, fields, wanted, shortened=none) -%}
    {%- set values = {} -%}
    {%- for field in wanted -%}
        {%- set place = am_list_place(fields, am_text_literal(field)) -%}
        {%- set text = am_list_element(findings, place) ~ '.text' -%}
        {%- do values.update({field: shortened(text) if shortened else text}) -%}
    {%- endfor -%}
    {{ am_struct_of(values) }}
{%- endmacro %}


{# The keys in a list of `am_attribute_texts` that may hold usage or a model. `doc` is the span's best findings. #}
{% macro am_suspect_keys(attributes, doc) -%}
    {%- set unused = am_emitters().values() | selectattr('unused', 'defined') | map(attribute='unused') | sum(start=[]) -%}
    {%- set is_suspect -%}
        case
            when a.key is null or not {{ am_finds('a.key', '(?i)token|usage|cost|model') }} or length(a.key) > 100 then false
            when coalesce({{ doc }}.input_tokens, {{ doc }}.output_tokens) is not null
                and {{ am_list_place('known_keys', 'a.key') }} is not null then false
            when {{ doc }}.kind = 'copy' or a.key in ('{{ unused | join("', '") }}') then false
            when {{ am_is_model_key('a.key') }} then a.text <> ''
            when a.text is null or a.text like '{{ "{%" }}' then {{ am_finds('a.key', '(?i)usage$') }}
            else try_cast(a.text as double) between 1e-12 and 1e10
        end
    {%- endset -%}
    {{ am_each(am_keep(attributes, 'a', is_suspect), 'a', 'a.key') }}
{%- endmacro %}


{% macro am_is_model_key(key) %}{{ am_finds(key, '(?i)(^|[._])model([._]?(name|id))?$') }}{% endmacro %}
