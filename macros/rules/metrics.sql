{# The metrics that marts share, as select-list items over rows shaped like agent_runs. #}

{% macro latency_metrics(latency='latency_ms') -%}
    avg({{ latency }}) as avg_latency_ms,
    {{ percentile(latency, 50) }} as p50_latency_ms,
    {{ percentile(latency, 95) }} as p95_latency_ms,
    {{ percentile(latency, 99) }} as p99_latency_ms
{%- endmacro %}


{% macro count_where(condition) %}count(case when {{ condition }} then 1 end){% endmacro %}


{% macro share_where(condition) %}cast({{ count_where(condition) }} as double) / count(*){% endmacro %}


{% macro token_total(tokens) %}cast(coalesce(sum({{ tokens }}), 0) as bigint){% endmacro %}


{% macro dollar_total(dollars) %}cast(sum({{ dollars }}) as decimal(38, 12)){% endmacro %}


{% macro run_metrics() -%}
    {{ share_where('is_success') }} as success_rate,
    {{ latency_metrics() }},
    count(*) as total_traces,
    {{ token_total('input_tokens') }} + {{ token_total('output_tokens') }} as total_tokens,
    {{ dollar_total('cost_usd') }} as total_cost_usd,
    {{ share_where('not is_success') }} as error_rate,
    {{ count_where('is_unpriced') }} as unpriced_traces,
    {{ count_where('not is_success') }} as failed_traces
{%- endmacro %}


{# `metrics` with an agent_name: the tenant's own for the agent, else the shared one, else the id. #}
{% macro with_agent_name(metrics) -%}
    select {{ metrics }}.*, coalesce(own.agent_name, shared.agent_name, {{ metrics }}.agent_id) as agent_name
    from {{ metrics }}
    left join {{ ref('agent_definitions') }} as own
        on {{ metrics }}.agent_id = own.agent_id and {{ metrics }}.tenant_id = own.tenant_id
    left join {{ ref('agent_definitions') }} as shared
        on {{ metrics }}.agent_id = shared.agent_id and shared.tenant_id is null
{%- endmacro %}
