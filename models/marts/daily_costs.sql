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
    {% for count in [
        'total_traces', 'total_tokens', 'unpriced_traces', 'failed_traces', 'input_tokens', 'output_tokens',
        'cache_read_tokens', 'cache_write_tokens', 'reasoning_tokens'
    ] %}
        {{ am_token_total(count) }} as {{ count }},
    {% endfor %}
    {% for dollars in ['total_cost_usd', 'cache_savings_usd', 'failed_cost_usd'] %}
        {{ am_dollar_total(dollars) }} as {{ dollars }},
    {% endfor %}
    {{ am_dollar_total('list_cost_usd') }} as list_cost_usd
{{ am_dimension_columns() }}
from {{ ref('int_window_usage') }}
where {{ am_is_touched(['event_date'], ref('int_run_changes')) }}
group by all
