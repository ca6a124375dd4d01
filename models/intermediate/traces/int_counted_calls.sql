{{ config(materialized='ephemeral') }}

with merged as (
    select
        calls.run_id,
        calls.kind,
        calls.name,
        calls.span_id,
        calls.outer_started_at as event_ts,
        calls.outer_ended_at as ended_at,
        calls.is_one_call,
        not coalesce(twins.gives_way, false) as stands,
        coalesce(twins.gives_way and twins.best_scope <> calls.outer_scope, false) as is_restated,
        coalesce(calls.error_type, twins.error_type) as error_type,
        coalesce(calls.response_model, twins.response_model, calls.model, twins.model) as model,
        {% for column in am_token_columns() + ['reported_cost_usd'] %}
            greatest(calls.{{ column }}, twins.{{ column }}) as {{ column }},
        {% endfor %}
        coalesce(calls.reported_provider, twins.reported_provider) as reported_provider,
        coalesce(calls.service_tier, twins.service_tier) as service_tier
    from ({{ am_new_rows(ref('int_trace_calls')) }}) as calls
    left join {{ ref('int_twins') }} as twins on calls.node = twins.node and calls.kind = twins.kind
)

select
    *,
    {{ am_price_key('model', 'reported_provider', 'service_tier') }} as price_key
from merged
