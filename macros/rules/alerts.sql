{#
    Each row of `facts` once for each rule of these `metrics` that covers it. A rule's tenant, agent or dimension is a
    name, `*` for each one on its own, or empty for all of them together, which gives a null scope. Rules are matched to
    the few distinct labels, and not to every row.
#}
{% macro am_under_rules(facts, metrics) -%}
    {%- set labels = {'tenant_id': ('tenant_id', 'scope_tenant'), 'agent_id': ('agent_id', 'scope_agent')} -%}
    {%- for name in am_dimensions() %}{% do labels.update({adapter.quote(name): ('dim_' ~ name, 'dim_' ~ name)}) %}{% endfor -%}
    (
        select facts.*, {{ am_alert_scope() }}
        from {{ facts }} as facts
        inner join (
            select
                seen.*, rules.rule_id, rules.rule, rules.metric, rules.threshold, rules.min_runs
                {%- for label, (limit, scope) in labels.items() %},
                case when rules.{{ limit }} is not null then seen.{{ label }} end as {{ scope }}
                {%- endfor %}
            from (select distinct {{ labels | join(', ') }} from {{ facts }}) as seen
            inner join {{ ref('int_alert_rules') }} as rules
                on rules.metric in ('{{ metrics | join("', '") }}')
                {%- for label, (limit, _) in labels.items() %}
                and (rules.{{ limit }} is null or (seen.{{ label }} is not null and rules.{{ limit }} in ('*', seen.{{ label }})))
                {%- endfor %}
        ) as matches on
            {%- for label in labels %}
            facts.{{ label }} is not distinct from matches.{{ label }}{{ ' and' if not loop.last }}
            {%- endfor %}
    ) as covered
{%- endmacro %}


{% macro am_alert_scope() -%}
    rule_id, rule, metric, threshold, min_runs, scope_tenant, scope_agent
    {%- for name in am_dimensions() %}, dim_{{ name }}{% endfor %}
{%- endmacro %}


{% macro am_is_breach() %}observed > threshold and total_traces >= min_runs{% endmacro %}


{% macro am_minutes_between(start, end) %}({{ am_micros_of(end) }} - {{ am_micros_of(start) }}) / 6e7{% endmacro %}


{# When a silence that follows a run at `time` becomes a breach. #}
{% macro am_silent_from(time) %}{{ am_from_micros(am_micros_of(time) ~ ' + cast(threshold * 6e7 as bigint)') }}{% endmacro %}
