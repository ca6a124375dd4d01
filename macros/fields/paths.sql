{# How each field's text is found in a record, with one parse. #}

{# The ways to read a path, each a list of keys. A key may itself hold dots, and a number is a place in an array. #}
{% macro readings(path) %}
    {%- set keys = (path | replace('[', '.') | replace(']', '')).split('.') -%}
    {%- set found = [keys] -%}
    {%- if '[' not in path -%}
        {%- for cut in range([keys | length - 1, 2] | min) %}{% do found.append(keys[:cut] + [keys[cut:] | join('.')]) %}{% endfor -%}
    {%- endif -%}
    {{ return(found) }}
{% endmacro %}


{# A field's paths in a record of `stream`, in the order that they are tried. #}
{% macro paths_of(field, stream) %}
    {%- set paths = [] -%}
    {%- if stream == 'agent_runs' -%}
        {%- for path in field.get('own', []) %}{% do paths.extend(readings(path)) %}{% endfor -%}
    {%- endif -%}
    {%- for path in field.get(stream, []) + (field.get('usage', []) if stream == 'agent_runs' else []) -%}
        {%- do paths.extend(readings(path) if field.kind == 'label' else [path.split('.')]) -%}
    {%- endfor -%}
    {{ return(paths) }}
{% endmacro %}


{#
    The `shape` to parse `json` into, as the struct `doc`, and the `texts` at `paths`, by their keys in JSON. A path that
    the shape cannot hold, since it goes through an array or another path, is read from the text above it.
#}
{% macro layout(json, doc, paths, lists=[]) %}
    {%- set shape, texts = {}, {} -%}
    {%- for size in paths | map('length') | unique | sort -%}
        {%- for path in paths if path | length == size -%}
            {%- set at = namespace(shape=shape, sql=doc, text=none) -%}
            {%- for key in path if at.text is none -%}
                {%- set is_leaf = loop.index0 == size - 1 or path[loop.index].isdigit() -%}
                {%- if key not in at.shape and key | lower in at.shape | map('lower') or key.isdigit() -%}
                    {#- A struct's names ignore case. -#}
                    {%- set at.text = json_at(json, text_literal(json_path(path))) -%}
                {%- else -%}
                    {%- set at.shape = at.shape.setdefault(key, (['json'] if path in lists else 'text') if is_leaf else {}) -%}
                    {%- set at.sql = at.sql ~ '.' ~ adapter.quote(key) -%}
                    {%- if is_leaf and at.shape is mapping -%}
                        {%- set at.text = json_at(json, text_literal(json_path(path))) -%}
                    {%- elif loop.index == size -%}
                        {%- set at.text = at.sql -%}
                    {%- elif at.shape is not mapping -%}
                        {%- set at.text = json_at(at.sql, text_literal(json_path(path[loop.index:]))) -%}
                    {%- endif -%}
                {%- endif -%}
            {%- endfor -%}
            {%- do texts.update({tojson(path): at.text}) -%}
        {%- endfor -%}
    {%- endfor -%}
    {{ return({'shape': shape, 'texts': texts}) }}
{% endmacro %}


{#
    A query for the new records of a stream, with each field's text as <name>_text. Token counts are looked for at the top
    level, and then in the `usage` object.
#}
{% macro field_texts(stream, raw) %}
    {%- set declared, paths, lists, in_usage = fields(), [], [], [] -%}
    {%- for field in declared.values() -%}
        {%- do paths.extend(paths_of(field, stream)) -%}
        {%- do lists.extend(paths_of(field, stream) if field.kind == 'tools' else []) -%}
        {%- for path in field.get('usage', []) if stream == 'agent_runs' %}{% do in_usage.append(path.split('.')) %}{% endfor -%}
    {%- endfor -%}
    {%- set top, usage = layout('payload', 'doc', paths, lists), layout('usage_json', 'usage', in_usage) -%}

    {#- For each field, where it may be: the path, and SQL for the text there. -#}
    {%- set places = {} -%}
    {%- for name, field in declared.items() -%}
        {%- do places.update({name: []}) -%}
        {%- for path in paths_of(field, stream) %}{% do places[name].append((path, top.texts[tojson(path)])) %}{% endfor -%}
        {%- for path in field.get('usage', []) if in_usage -%}
            {%- do places[name].append((['usage'] + path.split('.'), usage.texts[tojson(path.split('.'))])) -%}
        {%- endfor -%}
    {%- endfor %}
    select
        '{{ stream }}' as source, batch_id, record_id, loaded_at, file, line, payload,
        {%- for name, field in declared.items() if field.kind != 'object' %}
        {{ first_text(field, places[name]) }} as {{ field.get('column', name) }}_text,
        {%- endfor %}
        {%- if execute %}
        {{ omits_cache(places) }} as input_omits_cache,
        {{ omits_reasoning(places) }} as output_omits_reasoning,
        case {{ reject_misshapen(stream, declared, places) }} end as shape_problem
        {%- endif %}
    from (
        select * {%- if in_usage %}, {{ json_parse('usage_json', usage.shape) }} as usage{% endif %}
        from (
            select * {%- if in_usage %}, {{ first_text(declared.usage, places.usage) }} as usage_json{% endif %}
            from (select *, {{ json_parse('payload', top.shape) }} as doc from ({{ new_records(raw) }}))
        )
    )
{% endmacro %}


{# The first of a field's places that has a value. #}
{% macro first_text(field, places) -%}
    {%- set texts = [] -%}
    {%- for path, text in places -%}
        {%- if field.kind == 'label' -%}
            {#- An object under a dimension's name could hold anything, and is not published. -#}
            {%- do texts.append('case when ascii(' ~ text ~ ') not in (0, 91, 123) then ' ~ text ~ ' end') -%}
        {%- else -%}
            {%- do texts.append("nullif(" ~ text ~ ", '')" if field.kind in ['text', 'time'] and not loop.last else text) -%}
        {%- endif -%}
    {%- endfor -%}
    {{ 'coalesce(' ~ texts | join(', ') ~ ')' if texts | length > 1 else texts | first | default('cast(null as string)') }}
{%- endmacro %}


{# Anthropic's `input_tokens` leaves the cache out. It is known by the names of the cache counts beside it.
   The var speaks only for counts that are not in a provider's own form. #}
{% macro omits_cache(places) -%}
    {%- set providers = ['prompt_tokens', 'promptTokenCount', 'prompt_token_count'] -%}
    case
    {%- for path, text in places.input_tokens %}
        when {{ text }} is not null then
        {%- for other, count in places.cache_read_tokens + places.cache_write_tokens
            if path[-1] == 'input_tokens' and other[:-1] == path[:-1] and other[-1].endswith('_input_tokens') %}
            {{ count }} is not null or
        {%- endfor %} {{ (setting('cache_tokens_are_additional') and path[-1] not in providers and path[0] != 'usage') | lower }}
    {%- endfor %}
    end
{%- endmacro %}


{# Gemini's count of the answer leaves thinking out. #}
{% macro omits_reasoning(places) -%}
    (
        {%- for path, text in places.output_tokens if path[-1].startswith('candidates') %}
        {{ text }} is not null or
        {%- endfor %} false
    )
{%- endmacro %}
