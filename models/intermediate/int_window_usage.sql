{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'replace', 'changes': 'int_windows', 'key': ['window_start']}
) }}

select
    window_start,
    event_date,
    tenant_id,
    agent_id,
    provider,
    model,
    unpriced_reason,
    min(event_ts) as first_seen,
    max(event_ts) as last_seen,
    {{ am_usage_metrics() }},
    {% for tokens in am_token_columns() %}
        {{ am_token_total(tokens) }} as {{ tokens }},
    {% endfor %}
    {{ am_dollar_total('cache_savings_usd') }} as cache_savings_usd,
    {{ am_dollar_total('case when not is_success then cost_usd when cost_usd is not null then 0 end') }}
        as failed_cost_usd,
    {{ am_dollar_total('list_cost_usd') }} as list_cost_usd
{{ am_dimension_columns() }}
from {{ ref('int_run_models') }}
group by all
