{{ config(materialized='ephemeral') }}

{% set of_run = 'event_ts, window_start, event_date, tenant_id, agent_id, is_success, latency_ms' %}
{% set of_model = am_token_columns() + [
    'provider', 'model', 'cost_usd', 'list_cost_usd', 'cache_savings_usd', 'unpriced_reason'
] %}
{% set is_touched = am_is_touched(['window_start'], ref('int_windows')) %}

with shares as (
    select
        window_start,
        event_date,
        run_id,
        provider,
        model,
        {{ am_call_totals() }}
    from {{ ref('model_calls') }}
    where {{ is_touched }}
    group by window_start, event_date, run_id, provider, model
),

-- A run with no model calls, as every run record is, has its own row.
split as (
    select
        {% for column in of_model %}
            case when shares.run_id is null then runs.{{ column }} else shares.{{ column }} end as {{ column }},
        {% endfor %}
        runs.{{ of_run | replace(', ', ', runs.') }}
    {{ am_dimension_columns('runs.') }}
    from (select * from {{ ref('agent_runs') }} where {{ is_touched }}) as runs
    left join shares using (window_start, event_date, run_id)
)

select
    *,
    unpriced_reason is not null as is_unpriced
from split
