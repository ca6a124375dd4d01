{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'replace', 'changes': 'int_otlp_traces', 'key': ['trace_key'], 'needs_stream': 'otlp'}
) }}

{% set inherited = ['model', 'tenant_id', 'session_id', 'status'] %}

with arrivals as (
    select
        *,
        row_number() over (partition by trace_key, trace_id, span_id order by record_id, span_place) > 1 as is_copy
    from {{ searchable(ref('stg_otlp_spans')) }}
    where {{ is_touched(['trace_key'], ref('int_otlp_traces')) }}
),

spans as (
    select
        *,
        {{ stable_number("trace_id || '/' || span_id") }} as node,
        coalesce(input_tokens, output_tokens) is not null
        or (kind = 'agent' and reported_cost_usd is not null) as has_usage
    from arrivals
    where not is_copy
),

-- Each span's own marks, and its parent's. Climbing then finds the nearest span above with each.
nodes as (  -- noqa: ST03
    select
        spans.trace_key,
        spans.node,
        parents.node as parent,
        case when spans.kind = 'agent' then spans.node end as agent_node,
        case when parents.has_usage then parents.node end as usage_above,
        case when parents.has_usage or parents.kind = 'model' then parents.node end as call_above,
        {{ 'spans.' ~ inherited | join(', spans.') }}
    from spans
    left join spans as parents on spans.trace_id = parents.trace_id and spans.parent_span_id = parents.span_id
),

-- The linter cannot parse DuckDB's `using key`.
climbed as (
    {{ nearest_values('nodes', ['agent_node', 'usage_above', 'call_above'] + inherited) }}  -- noqa: PRS
),

-- Spans that are each other's ancestors hide none of each other's usage.
nested as (
    select
        spans.has_usage,
        spans.kind,
        climbed.usage_above,
        climbed.call_above
    from spans
    inner join climbed on spans.node = climbed.node
    where spans.node not in (select ends.above from climbed as ends where ends.above is not null)
),

usage_beneath as (
    select distinct usage_above as node from nested
    where has_usage
),

call_beneath as (
    select distinct call_above as node from nested
    where has_usage or kind = 'model'
),

placed as (
    select
        spans.*,
        climbed.agent_node,
        {% for column in inherited %}
            climbed.{{ column }} as nearest_{{ column }},
        {% endfor %}
        case
            -- Usage counts at the deepest spans that carry it.
            when spans.has_usage then own_usage.node is null
            -- A call with no usage counts too, unless it only wraps one, or is part of one that is counted.
            when spans.kind = 'model'
                then own_call.node is null and (climbed.usage_above is null or outer_usage.node is not null)
            else false
        end as is_model_call
    from spans
    inner join climbed on spans.node = climbed.node
    left join usage_beneath as own_usage on spans.node = own_usage.node
    left join usage_beneath as outer_usage on climbed.usage_above = outer_usage.node
    left join call_beneath as own_call on spans.node = own_call.node
)

select
    {{ last_batch() }} as batch_id,
    batch_id as loaded_batch,
    loaded_at,
    trace_key,
    trace_id,
    span_id,
    -- Negative, to stay apart from the other streams' ids, and the same in whatever order the spans arrive.
    case when kind is not null then -1 - coalesce(agent_node, {{ stable_number('trace_id') }}) end as run_id,
    kind,
    is_model_call,
    name,
    service,
    started_at,
    ended_at,
    is_error,
    error_message,
    nearest_tenant_id as tenant_id,
    resource_tenant_id,
    nearest_session_id as session_id,
    nearest_status as status,
    nearest_model as model,
    reported_provider,
    input_tokens,
    output_tokens,
    cache_read_tokens,
    cache_write_tokens,
    reported_cost_usd
from placed
