{{ config(materialized='ephemeral') }}

with spans as (
    select * from {{ ref('int_spans') }}
    where batch_id > {{ am_done_batch() }} and run_id is not null
),

with_calls as (
    select distinct run_id from ({{ am_new_rows(ref('int_trace_calls')) }})
),

holding as (
    select
        spans.*,
        nullif(parents.run_id, spans.run_id) as holder_above,
        with_calls.run_id is not null as has_calls
    from (select * from spans where run_id = {{ am_run_id_of('node') }}) as spans
    left join spans as parents on spans.parent = parents.node
    left join with_calls on spans.run_id = with_calls.run_id
),

wrapped as (
    select holder_above from holding
    where holder_above is not null
),

-- Where a span is missing, an agent cannot be seen to wrap another, except in time.
outermost as (
    select
        trace_id,
        min(started_at) as started_at,
        max(ended_at) as ended_at
    from holding
    where has_calls and holder_above is null
    group by trace_id
),

-- One with no calls of its own is a run only if it wraps no other, and is a named or failed invocation.
judged as (
    select
        holding.*,
        holding.has_calls or (
            holding.is_invocation and (holding.name is not null or holding.is_error)
            and holding.run_id not in (select holder_above from wrapped)
            and not coalesce(holding.started_at < outermost.started_at and outermost.ended_at < holding.ended_at, false)
        ) as is_run
    from holding
    left join outermost on holding.trace_id = outermost.trace_id
),

-- What a wrapper passes down stops at the first run.
nodes as (  -- noqa: ST03
    select
        judged.trace_key,
        judged.run_id as node,
        above.run_id as parent,
        case when above.is_run then above.run_id end as parent_run_id,
        case when above.is_run then '' else above.name end as wrapper_name,
        case when above.is_run then 0 when above.is_error then above.run_id end as failed_wrapper
    from judged
    left join judged as above on judged.holder_above = above.run_id
),

-- The linter cannot parse DuckDB's `using key`.
climbed as (
    {{ am_inherited('nodes', nearest=['parent_run_id', 'wrapper_name', 'failed_wrapper']) }}  -- noqa: PRS
),

explained as (
    select climbed.failed_wrapper
    from climbed
    inner join judged on climbed.node = judged.run_id
    where judged.is_error and climbed.failed_wrapper is not null
),

-- A wrapper's failure falls on its runs, unless something beneath it failed first.
at_fault as (
    select * from judged
    where is_error and not is_run and run_id not in (select failed_wrapper from explained)
)

select
    judged.trace_key,
    judged.trace_id,
    judged.run_id,
    nullif(climbed.parent_run_id, judged.run_id) as parent_run_id,
    judged.record_id,
    judged.is_loose,
    judged.fails_silently,
    case when not judged.is_loose then judged.name end as name,
    nullif(climbed.wrapper_name, '') as wrapper_name,
    judged.service,
    {{ am_listed(am_span_labels(), 'judged.') }}
    {{ am_listed(am_span_labels(), 'judged.resource_') }}
    judged.session_id,
    judged.status,
    judged.started_at,
    judged.ended_at,
    coalesce(judged.error_type, at_fault.error_type) as error_type,
    coalesce(judged.error_message, at_fault.error_message) as error_message
from judged
inner join climbed on judged.run_id = climbed.node
left join at_fault on climbed.failed_wrapper = at_fault.run_id
where judged.is_run
