{{ config(materialized='ephemeral') }}

{% set slot = 10000000 %}
{% set values = am_token_columns() + [
    'reported_cost_usd', 'response_model', 'model', 'reported_provider', 'service_tier', 'error_type'
] %}

with calls as (
    select
        twin_period,
        id_key,
        look_key,
        started_at
    from ({{ am_new_rows(ref('int_trace_calls')) }})
),

-- Of twins, the one with the lowest rank stands: that of a run with an agent, then of the run with more tools.
suspects as (
    select
        *,
        {{ am_micros_of('started_at') }} as start_micros,
        {{ am_micros_of('ended_at') }} as end_micros,
        row_number() over (
            order by not has_agent, is_loose, -run_tool_count, run_started_at, run_id, started_at, node
        ) as rank
    from {{ ref('int_trace_calls') }}
    where
        {{ am_is_about_then('calls') }}
        and node in (select node from ({{ am_twin_suspects('calls', ref('int_trace_calls')) }}))
),

-- A call is listed under each ten seconds that it lasts, so that the join stays small.
slotted as (
    select
        *,
        {{ am_unnest_each(am_list_between(
            am_whole_quotient('start_micros', slot),
            am_whole_quotient('least(end_micros, start_micros + ' ~ am_twin_micros() ~ ')', slot)
        )) }} as slot
    from suspects
    where end_micros is not null
),

lookalikes as (
    select
        inners.node as inner_node,
        inners.scope as inner_scope,
        inners.start_micros as inner_start,
        outers.node as outer_node,
        outers.scope as outer_scope,
        row_number() over nearest_first as nearness,
        count(*) over (partition by inners.node, outers.scope) as choices,
        first_value(outers.node) over nearest_first as nearest_node
    from suspects as inners
    inner join slotted as outers
        on inners.look_key = outers.look_key and {{ am_whole_quotient('inners.start_micros', slot) }} = outers.slot
    where
        inners.start_micros >= outers.start_micros and inners.end_micros <= outers.end_micros
        and inners.start_micros - outers.start_micros <= {{ am_twin_micros() }}
        and (
            inners.end_micros - inners.start_micros < outers.end_micros - outers.start_micros
            or inners.scope > outers.scope or (inners.scope = outers.scope and inners.node > outers.node)
        )
        and (
            (inners.call_id = outers.call_id and inners.trace_id = outers.trace_id)
            or (
                inners.scope <> outers.scope and inners.outer_scope <> outers.outer_scope
                -- Two ids of one form are two calls. Ids of two forms come from a library that makes up its own.
                and not coalesce(
                    inners.call_id <> outers.call_id and left(inners.call_id, 4) = left(outers.call_id, 4), false
                )
            )
        )
    window nearest_first as (
        partition by inners.node, outers.scope order by outers.start_micros desc, outers.end_micros asc, outers.node asc
    )
),

-- One to one: of the calls that lie nearest within the same one, the second takes its second nearest, and so on.
turns as (
    select
        *,
        dense_rank() over (partition by nearest_node, inner_scope order by choices, inner_start, inner_node) as turn
    from lookalikes
),

pairs as (
    select
        inner_node,
        outer_node
    from turns
    where nearness = turn
),

by_id as (
    select
        node,
        count(*) over same_id as sharers,
        min(rank) over same_id as rank,
        min_by(outer_scope, rank) over same_id as outer_scope,
        {{ am_fullest_values('over same_id') }},
        max(error_type) over same_id as error_type
    from suspects
    where id_key is not null
    window
        same_id as (
            partition by id_key
            order by start_micros range between {{ am_twin_micros() }} preceding and {{ am_twin_micros() }} following
        )
),

-- An id that many calls share is a constant, as a mock or a gateway writes.
reports as (
    select
        node,
        rank,
        outer_scope,
        {{ values | join(', ') }}
    from by_id
    where sharers <= 8
    {% for own, other in [('inner_node', 'outer_node'), ('outer_node', 'inner_node')] %}
        union all
        select
            pairs.{{ own }} as node,
            rank,
            outer_scope,
            {{ values | join(', ') }}
        from pairs
        inner join suspects on pairs.{{ other }} = suspects.node
    {% endfor %}
),

gathered as (
    select
        node,
        min(rank) as best_rank,
        min_by(outer_scope, rank) as best_scope,
        {{ am_fullest_values() }},
        max(error_type) as error_type
    from reports
    group by node
)

select
    gathered.*,
    suspects.kind,
    gathered.best_rank < suspects.rank as gives_way
from gathered
inner join suspects on gathered.node = suspects.node and suspects.look_key is not null
