{# How each field's text is found in a record, with one parse. #}

{# The ways to read a path, each a list of keys. A key may itself hold dots, and a number is a place in an array. #}
{% macro am_readings(path) %}
    {%- set keys = (path | replace('[', '.') | replace(']', '')).split('.') -%}
    {%- set found = [keys] -%}
    {%- if '[' not in path -%}
        {%- for cut in range(keys | length - 1) %}{% do found.append(keys[:cut] + [keys[cut:] | join('.')]) %}{% endfor -%}
    {%- endif -%}
    {{ return(found) }}
{% endmacro %}


{# A field's paths in a record of `stream`, in the order that they are tried. #}
{% macro am_paths_of(field, stream) %}
    {%- set paths = [] -%}
    {%- if stream == 'agent_runs' -%}
        {%- for path in field.get('own', []) %}{% do paths.extend(am_readings(path)) %}{% endfor -%}
    {%- endif -%}
    {%- for path in field.get(stream, []) + (field.get('usage', []) if stream == 'agent_runs' else []) -%}
        {%- do paths.extend([path.split('.')] + ([[path]] if path in field.get('spans', []) and '.' in path else [])) -%}
    {%- endfor -%}
    {{ return(paths) }}
{% endmacro %}


{#
    The `shape` to parse `json` into, as the struct `doc`, a `select_list` for the texts at `paths`, and their
    `columns` by each path's JSON. A path that the shape cannot hold, since it goes through an array or another path, is
    read from the text above it. Choosing between columns is much quicker than between a struct's fields.
#}
{% macro am_layout(json, doc, paths, lists=[]) %}
    {%- set shape, items, columns = {}, [], {} -%}
    {%- for size in paths | map('length') | unique | sort -%}
        {%- for path in paths if path | length == size and tojson(path) not in columns -%}
            {%- set at = namespace(shape=shape, sql=doc, text=none) -%}
            {%- for key in path if at.text is none -%}
                {%- set is_leaf = loop.index0 == size - 1 or path[loop.index].isdigit() -%}
                {%- if key not in at.shape and key | lower in at.shape | map('lower') or key.isdigit() -%}
                    {#- A struct's names ignore case. -#}
                    {%- set at.text = am_json_at(json, am_text_literal(am_json_path(path))) -%}
                {%- else -%}
                    {%- set at.shape = at.shape.setdefault(key, (['text'] if path in lists else 'text') if is_leaf else {}) -%}
                    {%- set at.sql = at.sql ~ '.' ~ adapter.quote(key) -%}
                    {%- if is_leaf and at.shape is mapping -%}
                        {%- set at.text = am_json_at(json, am_text_literal(am_json_path(path))) -%}
                    {%- elif loop.index == size -%}
                        {%- set at.text = at.sql -%}
                    {%- elif at.shape is not mapping -%}
                        {%- set at.text = am_json_at(at.sql, am_text_literal(am_json_path(path[loop.index:]))) -%}
                    {%- endif -%}
                {%- endif -%}
            {%- endfor -%}
            {%- do items.append(at.text ~ ' as ' ~ doc ~ '_' ~ columns | length) -%}
            {%- do columns.update({tojson(path): doc ~ '_' ~ columns | length}) -%}
        {%- endfor -%}
    {%- endfor -%}
    {{ return({'shape': shape, 'select_list': items | join(', '), 'columns': columns}) }}
{% endmacro %}


{#
    A query for the new records of a stream, with each field's text as <name>_text. Token counts are looked for at the top
    level, and then in the `usage` object.
#}
{% macro am_field_texts(stream, raw) %}
    {%- set declared, paths, lists, in_usage = am_fields(), [], [], [] -%}
    {%- for field in declared.values() -%}
        {%- do paths.extend(am_paths_of(field, stream)) -%}
        {%- do lists.extend(am_paths_of(field, stream) if field.kind == 'tools' else []) -%}
        {%- for path in field.get('usage', []) if stream == 'agent_runs' %}{% do in_usage.append(path.split('.')) %}{% endfor -%}
    {%- endfor -%}
    {%- set top, usage = am_layout('payload', 'doc', paths, lists), am_layout('usage_json', 'usage', in_usage) -%}

    {#- For each field, where it may be: the path, and SQL for the text there. -#}
    {%- set places = {} -%}
    {%- for name, field in declared.items() -%}
        {%- do places.update({name: []}) -%}
        {%- for path in am_paths_of(field, stream) %}{% do places[name].append((path, top.columns[tojson(path)])) %}{% endfor -%}
        {%- for path in field.get('usage', []) if in_usage -%}
            {%- do places[name].append((['usage'] + path.split('.'), usage.columns[tojson(path.split('.'))])) -%}
        {%- endfor -%}
    {%- endfor %}
    select
        '{{ stream }}' as source, batch_id, record_id, loaded_at, file, line, payload,
        {%- for name, field in declared.items() if field.kind != 'object' %}
        {%- set text = am_first_text(field, places[name]) %}
        {{ am_as_written(text, 'payload') if field.kind == 'time' else text }} as {{ field.column }}_text,
        {%- endfor %}
        {%- if execute %}
        {{ am_omits_cache(places) }} as input_omits_cache,
        {{ am_omits_reasoning(places) }} as output_omits_reasoning,
        case {{ am_reject_misshapen(stream, declared, places) }} end as shape_problem
        {%- endif %}
    {%- set parsed = 'select *, ' ~ am_json_parse('payload', top.shape) ~ ' as doc from (' ~ am_new_records(raw) ~ ')' -%}
    {%- set parsed = 'select *, ' ~ top.select_list ~ ' from (' ~ parsed ~ ')' -%}
    {%- if in_usage -%}
        {%- set parsed = 'select *, ' ~ am_first_text(declared.usage, places.usage) ~ ' as usage_json from (' ~ parsed ~ ')' -%}
        {%- set parsed = 'select *, ' ~ am_json_parse('usage_json', usage.shape) ~ ' as usage from (' ~ parsed ~ ')' -%}
        {%- set parsed = 'select *, ' ~ usage.select_list ~ ' from (' ~ parsed ~ ')' -%}
    {%- endif %}
    from ({{ parsed }})
{% endmacro %}


{# The first of a field's places that has a value. #}
{% macro am_first_text(field, places) -%}
    {%- set texts = [] -%}
    {%- for path, text in places -%}
        {%- do texts.append("nullif(" ~ text ~ ", '')" if 'own' in field and field.kind != 'tools' else text) -%}
    {%- endfor -%}
    {{ 'coalesce(' ~ texts | join(', ') ~ ')' if texts | length > 1 else texts | first | default('cast(null as string)') }}
{%- endmacro %}


{# Anthropic's `input_tokens` leaves the cache out. It is known by the names of the cache counts beside it.
   The var speaks only for counts that are not in a provider's own form. #}
{% macro am_omits_cache(places) -%}
    {%- set providers = ['prompt_tokens', 'promptTokenCount', 'prompt_token_count'] -%}
    case
    {%- for path, text in places.input_tokens %}
        when {{ text }} is not null then
        {%- for other, count in places.cache_read_tokens + places.cache_write_tokens
            if path[-1] == 'input_tokens' and other[:-1] == path[:-1] and other[-1].endswith('_input_tokens') %}
            {{ count }} is not null or
        {%- endfor %} {{ (am_setting('cache_tokens_are_additional') and path[-1] not in providers and path[0] != 'usage') | lower }}
    {%- endfor %}
    end
{%- endmacro %}


{# Gemini's count of the answer leaves thinking out. #}
{% macro am_omits_reasoning(places) -%}
    (
        {%- for path, text in places.output_tokens if path[-1].startswith('candidates') %}
        {{ text }} is not null or
        {%- endfor %} false
    )
{%- endmacro %}


{# Whether a key is on the path to a field. #}
{% macro am_is_mapped(key) -%}
    {%- set keys = [] -%}
    {%- for field in am_fields().values() %}{% do keys.extend(am_paths_of(field, 'agent_runs') | sum(start=[])) %}{% endfor -%}
    {{ key }} in ('{{ keys | unique | join("', '") }}')
{%- endmacro %}
