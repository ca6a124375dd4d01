{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'replace', 'changes': 'int_windows', 'key': ['window_start'],
        'needs_rows': 'int_alert_rules'
    }
) }}

{% set ended_at = am_from_micros(am_micros_of('event_ts') ~ ' + coalesce(latency_ms, 0) * 1000') %}

with runs as (
    select * from {{ ref('agent_runs') }}
    where {{ am_is_touched(['window_start'], ref('int_windows')) }}
),

-- From the runs, because a rule may span agents or tenants, and percentiles cannot be combined.
measured as (
    select
        window_start,
        {{ am_alert_scope() }},
        {{ am_run_metrics() }},
        -- A run is reported when it ends, so a breach by long runs is news until then.
        max(
            case
                when (metric = 'error_rate' and not is_success) or (metric = 'p95_latency' and latency_ms > threshold)
                    then least(loaded_at, {{ ended_at }})
            end
        ) as last_seen_at
    from {{ am_under_rules('runs', ['error_rate', 'p95_latency']) }}
    group by all
),

valued as (
    select
        *,
        case metric when 'error_rate' then error_rate else p95_latency_ms end as observed
    from measured
)

select * from valued
where {{ am_is_breach() }}
