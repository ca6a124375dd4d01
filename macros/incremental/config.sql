{# dbt does not look inside `meta`, so a mistake there would be silent. docs/extending.md explains each key. #}
{% macro am_check_config(node) %}
    {%- set meta, problems = node.config.meta, [] -%}
    {%- set strategies = ['append', 'replace', 'whole', 'view'] -%}
    {%- set keys = [
        'strategy', 'key', 'changes', 'triggers', 'needs_stream', 'needs_rows', 'lookup_keys', 'search_key',
        'uncompressed', 'publish', 'core', 'has_dimensions', 'other_fields', 'standard_spellings',
    ] -%}
    {%- for key in meta if key not in keys -%}
        {%- do problems.append('there is no key ' ~ key ~ '; the keys are ' ~ keys | join(', ')) -%}
    {%- endfor -%}
    {%- if meta.get('strategy') not in strategies -%}
        {%- do problems.append('strategy must be one of ' ~ strategies | join(', ')) -%}
    {%- elif meta.strategy in ['append', 'whole'] and ('key' in meta or 'changes' in meta) -%}
        {%- do problems.append(meta.strategy ~ ' takes no key or changes') -%}
    {%- elif (meta.strategy == 'replace' or 'changes' in meta) and (meta.get('key') is string or not meta.get('key')) -%}
        {%- do problems.append('key must list the columns that rows are replaced by') -%}
    {%- elif meta.get('publish') and meta.strategy in ['replace', 'view'] and 'changes' not in meta -%}
        {%- do problems.append('a published model must name its changes') -%}
    {%- endif -%}
    {%- if meta.get('needs_stream', 'otlp') not in am_record_streams() + ['otlp'] -%}
        {%- do problems.append('needs_stream must name a stream') -%}
    {%- endif -%}
    {%- for name in meta.get('triggers', []) + [meta.get('changes'), meta.get('needs_rows')] if name and name not in am_stored_parents(node) -%}
        {%- do problems.append('it must ref ' ~ name ~ ', so that it runs first') -%}
    {%- endfor -%}
    {%- if problems %}{{ exceptions.raise_compiler_error('In the meta of ' ~ node.name ~ ', ' ~ problems | join('; ')) }}{% endif -%}
{% endmacro %}
