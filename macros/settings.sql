{# Every dbt var, with its default. #}
{% macro am_default_settings() %}
    {{ return({
        'fields': {},
        'dimensions': [],
        'filtered_statuses': ['HEALTHCHECK', 'EVAL'],
        'success_statuses': [
            'OK', 'SUCCESS', 'SUCCEEDED', 'SUCCESSFUL', 'COMPLETE', 'COMPLETED', 'DONE', 'FINISHED', 'PASS', 'PASSED', '2XX',
            'END_TURN', 'STOP', 'STOP_SEQUENCE', 'TOOL_USE', 'TOOL_CALLS', 'UNSET', 'STATUS_CODE_OK', 'STATUS_CODE_UNSET',
        ],
        'window_minutes': 5,
        'watermark_seconds': 30,
        'reporting_timezone': 'UTC',
        'publish_error_messages': false,
        'cache_tokens_are_additional': false,
        'otlp_tenant_attribute': 'tenant.id',
        'otlp_status_attribute': 'run.status',
    }) }}
{% endmacro %}


{# Models read vars through this macro alone. #}
{% macro am_setting(name) -%}
    {%- set default = am_default_settings()[name] -%}
    {%- set value = default if var(name, none) is none else var(name) -%}
    {%- set least = 1 if name == 'window_minutes' else 0 -%}
    {%- if default is boolean -%}
        {%- set valid, expected = value is boolean, 'true or false' -%}
    {%- elif default is integer -%}
        {%- set valid, expected = value is integer and value >= least, 'a whole number, at least ' ~ least -%}
    {%- elif default is string -%}
        {%- set valid, expected = value is string, 'text' -%}
    {%- elif default is mapping -%}
        {%- set valid, expected = value is mapping, 'a mapping, such as {ts: created_at}' -%}
    {%- else -%}
        {%- set valid = value is sequence and value is not string and value is not mapping -%}
        {%- set expected = 'a list, such as ' ~ tojson(default[:3] or ['environment']) -%}
    {%- endif -%}
    {%- if not valid -%}
        {{ exceptions.raise_compiler_error('The var ' ~ name ~ ' must be ' ~ expected ~ ', not ' ~ tojson(value)) }}
    {%- endif -%}
    {{ return(value) }}
{%- endmacro %}


{# A var that is nearly one of ours, and that none of the user's models mentions, is misspelt. #}
{% macro am_check_var_names() %}
    {%- set given = dict(adapter.config.vars.to_dict(), **adapter.config.cli_vars) -%}
    {%- for name in given | list + given.get(project_name, {}) | list if name not in am_default_settings() -%}
        {%- set near = am_closest(name, am_default_settings()) -%}
        {%- set use = 'var\\(\\s*.' ~ modules.re.escape(name) ~ '\\W' -%}
        {%- if near and not modules.re.search(use, graph.nodes.values() | map(attribute='raw_code') | join) -%}
            {{ exceptions.raise_compiler_error('There is no var ' ~ name ~ '. Did you mean ' ~ near ~ '?') }}
        {%- endif -%}
    {%- endfor -%}
{% endmacro %}


{% macro am_wrong_var(name, problem) %}{{ exceptions.raise_compiler_error('In the var ' ~ name ~ ', ' ~ problem ~ '.') }}{% endmacro %}


{# The one of `names` that `name` seems to mean: it has nearly the same letters, or one ends or starts the other. #}
{% macro am_closest(name, names) %}
    {%- set name, near = name | string | lower, [] -%}
    {%- for other in names -%}
        {%- set counts = [] -%}
        {%- for letter in (name ~ other) | unique %}{% do counts.append((name.count(letter) - other.count(letter)) | abs) %}{% endfor -%}
        {%- set is_part = name | length > 3 and (name ~ '_' in other ~ '_' or other ~ '_' in name) -%}
        {%- if counts | sum <= [2, other | length // 5] | max and name[0] == other[0] or is_part %}{% do near.append((counts | sum, other)) %}{% endif -%}
    {%- endfor -%}
    {{ return((near | min)[1] if near else none) }}
{% endmacro %}


{# Whether `status` is in the list that the var `name` holds, where 2XX stands for 200 to 299. False for a null status. #}
{% macro am_status_in(status, name) -%}
    {%- set values = am_setting(name) | map('trim') | map('upper') | list -%}
    coalesce(
        {{ status }} in ({% for value in values %}{{ am_text_literal(value) }}, {% endfor %}'')
        {%- if '2XX' in values %} or case when {{ status }} like '2%' then {{ am_matches(status, '2\\d\\d([ .].*)?') }} end{% endif %},
        false
    )
{%- endmacro %}
