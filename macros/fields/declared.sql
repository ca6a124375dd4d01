{#
    The fields of a record. The built-in ones are declared in models/marts/agent_runs.yml, and the vars `fields` and
    `dimensions` add to them. docs/extending.md explains a declaration.
#}

{% macro am_record_streams() %}{{ return(['agent_runs', 'agent_traces']) }}{% endmacro %}


{# Each field's declaration by its name, with its `column` in staging and the user's paths as `own`. Empty while dbt only parses. #}
{% macro am_fields() %}
    {%- if not execute %}{{ return({}) }}{% endif -%}
    {%- set mart, found = graph.nodes['model.agentmart.agent_runs'], {} -%}
    {%- for column in mart.columns.values() if 'field' in column.config.meta -%}
        {%- set field = column.config.meta.field -%}
        {%- do found.update({field.get('name', column.name): dict(field, column=field.get('name', column.name))}) -%}
    {%- endfor -%}
    {%- for name, field in mart.config.meta.other_fields.items() %}{% do found.update({name: dict(field, column=name)}) %}{% endfor -%}

    {#- The names that stand beside a dimension's own in some model, but are in none of the marts below. #}
    {%- set taken = found | list + [
        'is_error', 'min_runs', 'scope_tenant', 'scope_agent', 'first_seen', 'last_seen',
        'stretch', 'half_micros', 'first_ts', 'final_ts',
    ] -%}
    {%- for node in ['agent_runs', 'model_calls', 'daily_costs', 'alerts', 'alert_deadlines'] -%}
        {%- do taken.extend(graph.nodes['model.agentmart.' ~ node].columns) -%}
    {%- endfor -%}
    {%- for name in am_dimensions() -%}
        {%- if name | lower in taken %}{{ am_wrong_var('dimensions', name ~ ' is already a column or a field') }}{% endif -%}
        {%- do taken.append(name | lower) -%}
        {%- set names = [name] + mart.config.meta.standard_spellings.get(name, []) -%}
        {%- set paths = [name, 'metadata.' ~ name] + names[1:] -%}
        {%- do found.update({name: dict(dict.fromkeys(am_record_streams(), paths), kind='label', spans=names, column='dim_' ~ name)}) -%}
    {%- endfor -%}

    {%- for name, paths in am_setting('fields').items() -%}
        {%- set paths = [paths] if paths is string else paths -%}
        {%- if name not in found -%}
            {%- set near = am_closest(name, found) -%}
            {{ am_wrong_var('fields', 'there is no field ' ~ name ~ '. ' ~ ('Did you mean ' ~ near ~ '? ' if near else '')
                ~ 'To add a column of your own, list it under dimensions. The fields are ' ~ found | join(', ')) }}
        {%- elif paths is not sequence or paths is mapping or paths | reject('string') | list
            or not modules.re.fullmatch('[^\'"`\\\\]+', paths | join) -%}
            {{ am_wrong_var('fields', name ~ ' must be a path such as owner.team, or a list of paths, with no quotes in them') }}
        {%- endif -%}
        {%- do found[name].update({'own': paths}) -%}
    {%- endfor -%}
    {#- One with no path is not read until the user gives it one. -#}
    {%- for name in found | list if found[name] | list == ['kind', 'column'] %}{% do found.pop(name) %}{% endfor -%}
    {{ return(found) }}
{% endmacro %}


{% macro am_dimensions() %}
    {%- for name in am_setting('dimensions') if name is not string or not modules.re.fullmatch('[A-Za-z]\\w*', name, 256) -%}
        {{ am_wrong_var('dimensions', name ~ ' must be letters, digits and underscores. Give its path under fields') }}
    {%- endfor -%}
    {{ return(am_setting('dimensions')) }}
{% endmacro %}


{# The columns of the fields that no rule reads, and that go unchanged to agent_runs: labels, and so dimensions. #}
{% macro am_label_columns() %}
    {%- set columns = [] -%}
    {%- for field in am_fields().values() if field.kind == 'label' %}{% do columns.append(field.column) %}{% endfor -%}
    {{ return(columns) }}
{% endmacro %}


{# Select-list items, each after a comma. Until a mart names it, a dimension's column starts with dim_. #}
{% macro am_dimension_columns(source='') -%}
    {%- for name in am_dimensions() %}, {{ source }}{{ adapter.quote(name) }}{% endfor -%}
{%- endmacro %}

{% macro am_named_dimensions() -%}
    {%- for name in am_dimensions() %}, dim_{{ name }} as {{ adapter.quote(name) }}{% endfor -%}
{%- endmacro %}

{% macro am_named_labels() -%}
    {%- for column in am_label_columns() if not column.startswith('dim_') %}, {{ column }}{% endfor %}{{ am_named_dimensions() }}
{%- endmacro %}


{# Each of `columns`, followed by a comma. #}
{% macro am_listed(columns, source='') %}{% for column in columns %}{{ source }}{{ column }}, {% endfor %}{% endmacro %}
