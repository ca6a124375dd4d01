{#
    Each row of `facts` once for each rule that covers it. A rule's tenant, agent or dimension is a name, `*` for
    each one on its own, or empty for all of them together, which gives a null scope.
#}
{% macro am_under_rules(facts) -%}
    (
        select
            facts.*, rules.rule_id, rules.rule, rules.metric, rules.threshold, rules.min_runs,
            case when rules.tenant_id is not null then facts.tenant_id end as scope_tenant,
            case when rules.agent_id is not null then facts.agent_id end as scope_agent
            {%- for name in am_dimensions() %},
            case when rules.dim_{{ name }} is not null then facts.{{ adapter.quote(name) }} end as dim_{{ name }}
            {%- endfor %}
        from {{ facts }} as facts
        inner join {{ ref('int_alert_rules') }} as rules
            on coalesce(rules.tenant_id, '*') in ('*', facts.tenant_id)
            and coalesce(rules.agent_id, '*') in ('*', facts.agent_id)
            {%- for name in am_dimensions() %}
            and coalesce(rules.dim_{{ name }}, '*') in ('*', facts.{{ adapter.quote(name) }})
            {%- endfor %}
    ) as covered
{%- endmacro %}


{% macro am_alert_scope() -%}
    rule_id, rule, metric, threshold, min_runs, scope_tenant, scope_agent
    {%- for name in am_dimensions() %}, dim_{{ name }}{% endfor %}
{%- endmacro %}


{% macro am_is_breach() %}observed > threshold and total_traces >= min_runs{% endmacro %}
