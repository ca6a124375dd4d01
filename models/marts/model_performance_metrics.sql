{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'replace', 'changes': 'int_windows', 'key': ['window_start'], 'publish': true}
) }}

with metrics as (
    select
        window_start,
        tenant_id,
        provider,
        model,
        {{ am_run_metrics() }}
    from {{ ref('int_run_models') }}
    group by window_start, tenant_id, provider, model
)

{{ am_with_window_state('metrics') }}
