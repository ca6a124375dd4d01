{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'whole', 'needs_rows': 'int_alert_rules', 'publish': true, 'has_dimensions': true}
) }}

-- depends_on: {{ ref('int_alert_rules') }}
with latest as (
    select
        {{ am_alert_scope() }},
        max(last_ts) as last_run_at
    from {{ ref('int_resumptions') }}
    group by all
)

select
    rule,
    scope_tenant as tenant_id,
    scope_agent as agent_id,
    last_run_at,
    {{ am_silent_from('last_run_at') }} as silent_from,
    threshold,
    rule_id
{{ am_named_dimensions() }}
from latest
