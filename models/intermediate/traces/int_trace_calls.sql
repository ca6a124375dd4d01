{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'replace', 'changes': 'int_affected_traces', 'key': ['trace_key'],
        'triggers': ['int_affected_traces'], 'needs_stream': 'otlp',
        'uncompressed': ['trace_key', 'trace_id', 'span_id', 'node', 'run_id', 'call_id', 'id_key', 'look_key']
    }
) }}

-- depends_on: {{ ref('int_affected_traces') }}
with spans as (
    {{ am_new_rows(ref('int_spans')) }}
),

-- Usage counts at the deepest spans that carry it.
repeated_beneath as (
    select distinct {{ am_unnest_each(am_list_of(['usage_above', 'total_above'])) }} as node from spans
    where has_usage and coalesce(usage_above, total_above) is not null
),

with_usage as (
    select
        spans.node,
        spans.nest
    from spans
    left join repeated_beneath on spans.node = repeated_beneath.node
    where spans.has_usage and repeated_beneath.node is null
),

-- A nest with no usage is a call of unknown cost, unless an agent's total covers it.
without_usage as (
    select
        spans.node,
        spans.nest,
        spans.model,
        spans.reported_provider,
        totals.node as covered_by
    from spans
    left join with_usage as totals on spans.total_above = totals.node
    where spans.node = spans.nest and spans.nest not in (select nest from with_usage where nest is not null)
),

covered as (
    select
        covered_by as node,
        count(*) as call_count,
        min(model) as model,
        min(model) <> max(model) as has_many_models,
        min(reported_provider) as reported_provider
    from without_usage
    group by covered_by
),

model_calls as (
    select
        node,
        nest
    from with_usage
    union all
    select
        node,
        nest
    from without_usage
    where covered_by is null
),

-- A tool inside itself is the same call, as when an MCP client and its server both report it.
inner_tools as (
    select
        tools.node,
        outers.node as call_node
    from spans as tools
    inner join spans as outers on tools.tool_above = outers.node
    where
        tools.kind = 'tool' and tools.run_id = outers.run_id and tools.node <> outers.node
        and (
            tools.name = outers.name or tools.call_id = outers.call_id
            or (tools.scope <> outers.scope and right(outers.name, length(tools.name)) = tools.name)
        )
),

-- The other spans of a nest add to its call. Around several calls they hold only totals.
sole_calls as (
    select
        nest,
        min(node) as call_node
    from model_calls
    group by nest
    having count(*) = 1
),

echoes as (
    select
        spans.*,
        coalesce(inner_tools.call_node, sole_calls.call_node) as call_node
    from spans
    left join inner_tools on spans.node = inner_tools.node
    left join sole_calls on spans.nest = sole_calls.nest and spans.kind = 'model'
    where coalesce(inner_tools.call_node, sole_calls.call_node) <> spans.node
),

echoed as (
    select
        call_node,
        {% for column in ['scope', 'started_at', 'ended_at'] %}
            min(case when node = nest then {{ column }} end) as {{ column }},
        {% endfor %}
        min(case when node = nest or kind = 'tool' then error_type end) as error_type,
        min(error_type) as any_error_type,
        min(id_key) as id_key,
        {{ am_fullest_values() }}
    from echoes
    group by call_node
),

costed_totals as (
    select * from spans
    where reported_cost_usd > 0
),

-- The cost on an agent or a chain is that of its one call, if their counts agree.
total_costs as (
    select
        min(calls.node) as node,
        min(totals.reported_cost_usd) as cost
    from spans as calls
    inner join costed_totals as totals on calls.total_above = totals.node
    where calls.node in (select node from with_usage)
    group by totals.node, totals.input_tokens
    having count(*) = 1 and coalesce(totals.input_tokens = min(calls.input_tokens), true)
),

calls as (
    select
        node,
        'model' as kind
    from model_calls
    union all
    select
        node,
        kind
    from spans
    where kind = 'tool' and node not in (select node from inner_tools)
),

runs as (
    select
        spans.run_id,
        {{ am_count_where("calls.kind = 'tool'") }} as tool_count,
        min(spans.started_at) as started_at
    from spans
    inner join calls on spans.node = calls.node
    group by spans.run_id
)

select
    spans.batch_id,
    spans.trace_key,
    spans.trace_id,
    spans.span_id,
    spans.node,
    spans.run_id,
    spans.is_loose,
    spans.has_agent,
    calls.kind,
    spans.name,
    spans.scope,
    spans.started_at,
    spans.ended_at,
    coalesce(echoed.scope, spans.scope) as outer_scope,
    coalesce(echoed.started_at, spans.started_at) as outer_started_at,
    case when echoed.started_at is null then spans.ended_at else echoed.ended_at end as outer_ended_at,
    coalesce(
        spans.error_type, echoed.error_type, case when not spans.has_usage then echoed.any_error_type end
    ) as error_type,
    coalesce(covered.call_count, 1) = 1 as is_one_call,
    coalesce(spans.response_model, echoed.response_model) as response_model,
    case
        when covered.has_many_models then null
        else coalesce(covered.model, spans.response_model, echoed.response_model, spans.model, echoed.model)
    end as model,
    coalesce(covered.reported_provider, spans.reported_provider, echoed.reported_provider) as reported_provider,
    coalesce(spans.service_tier, echoed.service_tier) as service_tier,
    {% for column in am_token_columns() %}
        greatest(spans.{{ column }}, echoed.{{ column }}) as {{ column }},
    {% endfor %}
    coalesce(greatest(spans.reported_cost_usd, echoed.reported_cost_usd), total_costs.cost) as reported_cost_usd,
    spans.call_id,
    {% for column in ['twin_period', 'look_key'] %}
        case when calls.kind = spans.kind then spans.{{ column }} end as {{ column }},
    {% endfor %}
    case when calls.kind = spans.kind then coalesce(spans.id_key, echoed.id_key) end as id_key,
    runs.tool_count as run_tool_count,
    runs.started_at as run_started_at
from spans
inner join calls on spans.node = calls.node
left join runs on spans.run_id = runs.run_id
left join echoed on spans.node = echoed.call_node
left join covered on spans.node = covered.node
left join total_costs on spans.node = total_costs.node
