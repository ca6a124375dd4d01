{# The metrics that marts share, as select-list items over rows shaped like agent_runs. #}

{% macro am_latency_metrics(latency) -%}
    avg({{ latency }}) as avg_latency_ms,
    {{ am_percentile(latency, 50) }} as p50_latency_ms,
    {{ am_percentile(latency, 95) }} as p95_latency_ms,
    {{ am_percentile(latency, 99) }} as p99_latency_ms
{%- endmacro %}


{% macro am_count_where(condition) %}count(case when {{ condition }} then 1 end){% endmacro %}


{% macro am_rates(failed) -%}
    cast(count(*) - {{ am_count_where(failed) }} as double) / count(*) as success_rate,
    cast({{ am_count_where(failed) }} as double) / count(*) as error_rate
{%- endmacro %}


{% macro am_token_total(tokens) %}cast(coalesce(sum({{ tokens }}), 0) as bigint){% endmacro %}


{% macro am_dollar_total(dollars) %}cast(sum({{ dollars }}) as decimal(38, 12)){% endmacro %}


{% macro am_usage_metrics() -%}
    count(*) as total_traces,
    {{ am_token_total('input_tokens') }} + {{ am_token_total('output_tokens') }} as total_tokens,
    {{ am_dollar_total('cost_usd') }} as total_cost_usd,
    {{ am_count_where('is_unpriced') }} as unpriced_traces,
    {{ am_count_where('not is_success') }} as failed_traces
{%- endmacro %}


{% macro am_run_metrics() -%}
    {{ am_usage_metrics() }},
    {{ am_rates('not is_success') }},
    {{ am_latency_metrics('latency_ms') }}
{%- endmacro %}


{# Over rows of agent_tool_calls. #}
{% macro am_tool_metrics() -%}
    count(*) as total_calls,
    {{ am_count_where('is_error') }} as failed_calls,
    {{ am_rates('is_error') }},
    {{ am_latency_metrics('tool_ms') }},
    {{ am_dollar_total('allocated_cost_usd') }} as allocated_cost_usd
{%- endmacro %}


{# `metrics` with an agent_name: the tenant's own for the agent, else the shared one, else the id. #}
{% macro am_with_agent_name(metrics) -%}
    select {{ metrics }}.*, coalesce(own.agent_name, shared.agent_name, {{ metrics }}.agent_id) as agent_name
    from {{ metrics }}
    left join {{ ref('agent_definitions') }} as own
        on {{ metrics }}.agent_id = own.agent_id and {{ metrics }}.tenant_id = own.tenant_id
    left join {{ ref('agent_definitions') }} as shared
        on {{ metrics }}.agent_id = shared.agent_id and shared.tenant_id is null
{%- endmacro %}
