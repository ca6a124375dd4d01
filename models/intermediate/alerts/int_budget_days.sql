{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'replace', 'changes': 'int_run_changes', 'key': ['event_date'],
        'needs_rows': 'int_alert_rules'
    }
) }}

with days as (
    select
        event_date,
        tenant_id,
        agent_id,
        sum(cost_usd) as cost_usd,
        sum(total_traces) as total_traces
    {{ am_dimension_columns() }}
    from {{ ref('int_stretches') }}
    where {{ am_is_touched(['event_date'], ref('int_run_changes')) }}
    group by all
)

select
    event_date,
    cast(date_trunc('month', event_date) as date) as event_month,
    {{ am_alert_scope() }},
    sum(cost_usd) as cost_usd,
    cast(sum(total_traces) as bigint) as total_traces
from {{ am_under_rules('days', ['daily_budget', 'monthly_budget']) }}
group by all
