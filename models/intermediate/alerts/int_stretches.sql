{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'replace', 'changes': 'int_windows', 'key': ['window_start'],
        'needs_rows': 'int_alert_rules'
    }
) }}

-- A run dated far ahead of its load has a wrong clock, and would hide a silence.
{% set trusted_ts = "case when event_ts <= loaded_at + interval '15' minute then event_ts end" %}

-- No silence fits in a stretch of half the shortest limit, so only its first and last runs matter.
with shortest as (
    select min(greatest(threshold * 3e7, 1)) as half_micros
    from {{ ref('int_alert_rules') }}
    where metric = 'silent_minutes'
)

select
    window_start,
    event_date,
    tenant_id,
    agent_id,
    floor({{ am_micros_of('event_ts') }} / half_micros) as stretch,
    min({{ trusted_ts }}) as first_ts,
    max({{ trusted_ts }}) as final_ts,
    sum(cost_usd) as cost_usd,
    count(*) as total_traces
{{ am_dimension_columns() }}
from {{ ref('agent_runs') }}
cross join shortest
where {{ am_is_touched(['window_start'], ref('int_windows')) }}
group by all
