{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'replace', 'changes': 'int_affected_traces', 'key': ['trace_key'],
        'triggers': ['int_affected_traces'], 'needs_stream': 'otlp',
        'uncompressed': ['trace_key', 'trace_id', 'span_id', 'node', 'parent', 'run_id', 'call_id', 'id_key', 'look_key']
    }
) }}

{% set passed_down = ['model', 'session_id', 'status', 'agent'] + am_span_labels() %}
{% set nearest = ['agent_node', 'root_node', 'fence', 'usage_above', 'total_above', 'tool_above'] + passed_down %}

{# Read afresh for each use: a step that is used twice is stored, and the steps between need few columns. #}
{% set arrivals %}
    (
        select *, {{ am_has_tokens() }} or coalesce(reported_cost_usd > 0, false) as has_usage
        from {{ am_searchable(ref('stg_otlp_spans')) }}
        where {{ am_is_touched(['trace_key'], ref('int_affected_traces')) }}
    )
{% endset %}

with resent as (
    select
        record_id,
        span_place,
        row_number() over (partition by node order by reject_reason is not null, record_id, span_place) as arrival
    from {{ arrivals }}
    where node in (select node from {{ arrivals }} group by node having count(*) > 1)
),

copies as (
    select * from resent
    where arrival > 1
),

spans as (
    select * from {{ arrivals }}
    anti join copies using (record_id, span_place)
),

edges as (
    select
        spans.node,
        parents.node as parent,
        parents.kind as parent_kind,
        parents.has_usage as parent_has_usage,
        spans.kind in ('step', 'chain', 'agent')
        and spans.graph_step <> coalesce(parents.graph_step, '') as is_graph_step,
        -- An attempt that was billed and then failed is a call apart from the one that replaced it.
        spans.is_error and spans.has_usage and parents.kind = 'model' and not parents.is_error as is_attempt
    from spans
    inner join spans as parents on spans.trace_id = parents.trace_id and spans.parent_span_id = parents.span_id
),

graphs as (
    select distinct parent as node from edges
    where is_graph_step and parent_kind in ('step', 'chain', 'agent')
),

-- An `agent` holds the calls beneath it. A `frame` holds them only if it is the outermost, and no agent does. Failing
-- both, the `root` of a request that failed holds them.
cast_spans as (
    select
        spans.*,
        edges.parent,
        edges.parent_kind,
        edges.parent_has_usage,
        spans.kind in ('tool', 'agent', 'workflow') or edges.is_attempt as is_fence,
        spans.kind in ('agent', 'workflow') or graphs.node is not null as is_invocation,
        case
            when graphs.node is null and spans.graph_step is not null and spans.agent is null then null
            when spans.kind = 'agent' then 'agent'
            when spans.kind = 'workflow' or graphs.node is not null
                then case when spans.name is null then 'frame' else 'agent' end
            when spans.kind = 'chain' then 'frame'
            when spans.kind is null and spans.parent_span_id is null and spans.is_error then 'root'
        end as role
    from spans
    left join edges on spans.node = edges.node
    left join graphs on spans.node = graphs.node
),

-- Each span's own marks, and its parent's. Model spans inside one another, with no fence between, are a `nest`.
nodes as (  -- noqa: ST03
    select
        trace_key,
        node,
        parent,
        case when role = 'agent' then node end as agent_node,
        case when role = 'frame' then node end as frame_node,
        case when role = 'root' then node end as root_node,
        case when role <> 'root' then session_id end as outer_session_id,
        case when kind = 'model' then node end as nest,
        case when is_fence then node end as fence,
        case when is_fence then 0 when parent_has_usage and parent_kind = 'model' then parent end as usage_above,
        case
            when parent_has_usage and parent_kind <> 'model' then parent
            when parent_kind = 'tool' then 0
        end as total_above,
        case when parent_kind = 'tool' then parent end as tool_above,
        {{ passed_down | join(', ') }}
    from cast_spans
),

-- The linter cannot parse DuckDB's `using key`.
climbed as (
    {{ am_inherited('nodes', nearest, ['frame_node', 'outer_session_id'], within={'nest': 'fence'}) }}  -- noqa: PRS
),

placed as (
    select
        cast_spans.*,
        coalesce(climbed.agent_node, climbed.frame_node, climbed.root_node) as holder,
        climbed.agent_node is not null as has_agent,
        climbed.nest,
        climbed.tool_above,
        -- Spans that are each other's ancestors hide none of each other's usage.
        {% for column in ['usage_above', 'total_above'] %}
            case
                when cast_spans.node not in (select ends.above from climbed as ends where ends.above is not null)
                    then climbed.{{ column }}
            end as {{ column }},
        {% endfor %}
        {% for column in passed_down %}
            climbed.{{ column }} as nearest_{{ column }},
        {% endfor %}
        climbed.outer_session_id
    from cast_spans
    inner join climbed on cast_spans.node = climbed.node
),

-- A trace's calls that nothing holds form a run for each agent that they name. The first of them stands for it.
unheld as (
    select
        trace_id,
        node,
        started_at,
        coalesce(nearest_agent, min(nearest_agent) over (partition by trace_id)) as agent
    from placed
    where holder is null and (kind in ('model', 'tool') or has_usage)
),

loose as (
    select
        node,
        agent,
        first_value(node) over (partition by trace_id, agent order by started_at, node) as first_node
    from unheld
)

select
    {{ am_last_batch() }} as batch_id,
    own.batch_id as loaded_batch,
    own.record_id,
    own.span_place,
    own.loaded_at,
    own.reject_reason is not null as is_rejected,
    own.trace_key,
    own.trace_id,
    own.span_id,
    own.node,
    placed.parent,
    {{ am_run_id_of('coalesce(placed.holder, loose.first_node)') }} as run_id,
    placed.holder is null as is_loose,
    placed.has_agent,
    placed.is_invocation,
    own.fails_silently,
    own.kind,
    own.name,
    coalesce(loose.agent, case when own.kind in ('model', 'tool') then own.agent end) as named_agent,
    placed.nest,
    placed.usage_above,
    placed.total_above,
    placed.tool_above,
    own.service,
    own.scope,
    own.started_at,
    own.ended_at,
    own.is_error,
    own.error_type,
    own.error_message,
    {% for label in am_span_labels() %}
        placed.nearest_{{ label }} as {{ label }},
        own.resource_{{ label }},
    {% endfor %}
    coalesce(placed.outer_session_id, placed.nearest_session_id) as session_id,
    placed.nearest_status as status,
    placed.nearest_model as model,
    own.response_model,
    own.reported_provider,
    own.has_usage,
    {{ am_listed(am_token_columns(), 'own.') }}
    own.reported_cost_usd,
    own.call_id,
    own.twin_period,
    own.id_key,
    own.look_key
from {{ arrivals }} as own
inner join placed on own.record_id = placed.record_id and own.span_place = placed.span_place
left join loose on own.node = loose.node
