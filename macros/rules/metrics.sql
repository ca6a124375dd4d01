{# The metrics that marts share, as select-list items over rows shaped like agent_runs. #}

{% macro latency_metrics(latency) -%}
    avg({{ latency }}) as avg_latency_ms,
    {{ percentile(latency, 50) }} as p50_latency_ms,
    {{ percentile(latency, 95) }} as p95_latency_ms,
    {{ percentile(latency, 99) }} as p99_latency_ms
{%- endmacro %}


{% macro count_where(condition) %}count(case when {{ condition }} then 1 end){% endmacro %}


{% macro rates(failed) -%}
    cast(count(*) - {{ count_where(failed) }} as double) / count(*) as success_rate,
    cast({{ count_where(failed) }} as double) / count(*) as error_rate
{%- endmacro %}


{% macro token_total(tokens) %}cast(coalesce(sum({{ tokens }}), 0) as bigint){% endmacro %}


{% macro dollar_total(dollars) %}cast(sum({{ dollars }}) as decimal(38, 12)){% endmacro %}


{% macro usage_metrics() -%}
    count(*) as total_traces,
    {{ token_total('input_tokens') }} + {{ token_total('output_tokens') }} as total_tokens,
    {{ dollar_total('cost_usd') }} as total_cost_usd,
    {{ count_where('is_unpriced') }} as unpriced_traces,
    {{ count_where('not is_success') }} as failed_traces
{%- endmacro %}


{% macro run_metrics() -%}
    {{ usage_metrics() }},
    {{ rates('not is_success') }},
    {{ latency_metrics('latency_ms') }}
{%- endmacro %}


{# Over rows of agent_tool_calls. #}
{% macro tool_metrics() -%}
    count(*) as total_calls,
    {{ count_where('is_error') }} as failed_calls,
    {{ rates('is_error') }},
    {{ latency_metrics('tool_ms') }},
    {{ dollar_total('allocated_cost_usd') }} as allocated_cost_usd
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
