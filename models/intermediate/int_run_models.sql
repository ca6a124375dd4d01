{{ config(materialized='incremental_batches', meta={'strategy': 'view'}) }}

{% set of_run = 'event_ts, window_start, event_date, tenant_id, agent_id, is_success, latency_ms' %}
{% set of_model %}
    provider, model, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
    cost_usd, cache_savings_usd, is_unpriced
{% endset %}

with shares as (
    select
        window_start,
        event_date,
        run_id,
        provider,
        model,
        {{ call_totals() }}
    from {{ ref('model_calls') }}
    group by window_start, event_date, run_id, provider, model
),

traced as (
    select
        run_id,
        {{ of_run }}
    from {{ ref('agent_runs') }}
    where source = 'otlp'
)

select
    {{ of_run }},
    {{ of_model }}
from {{ ref('agent_runs') }}
where source <> 'otlp'

union all

-- A run with no model call keeps a row, with no model and no cost.
select
    {{ of_run }},
    {{ of_model | replace('is_unpriced', 'coalesce(is_unpriced, true) as is_unpriced') }}
from traced
left join shares using (window_start, event_date, run_id)
