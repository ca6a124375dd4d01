{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'replace', 'changes': 'int_run_changes', 'key': ['cost_date'],
        'publish': true, 'has_dimensions': true
    }
) }}

select
    event_date as cost_date,
    tenant_id,
    agent_id,
    provider,
    model,
    {{ am_usage_metrics() }},
    {{ am_token_total('input_tokens') }} as input_tokens,
    {{ am_token_total('output_tokens') }} as output_tokens,
    {{ am_token_total('cache_read_tokens') }} as cache_read_tokens,
    {{ am_token_total('cache_write_tokens') }} as cache_write_tokens,
    {{ am_dollar_total('cache_savings_usd') }} as cache_savings_usd,
    {{ am_dollar_total('case when not is_success then cost_usd when cost_usd is not null then 0 end') }}
        as failed_cost_usd,
    {{ am_token_total('reasoning_tokens') }} as reasoning_tokens,
    {{ am_dollar_total('list_cost_usd') }} as list_cost_usd
{{ am_dimension_columns() }}
from {{ ref('int_run_models') }}
where {{ am_is_touched(['event_date'], ref('int_run_changes')) }}
group by all
