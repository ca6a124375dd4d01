{{ config(
    materialized='incremental_batches',
    meta={'strategy': 'replace', 'changes': 'int_otlp_spans', 'key': ['trace_key'], 'needs_stream': 'otlp'}
) }}

{% set tool_call = struct_of({
    'started_at': 'started_at', 'span_id': 'span_id', 'name': 'name',
    'ms': millis_between('started_at', 'ended_at'), 'is_error': 'is_error'
}) %}

with spans as (
    select * from {{ ref('int_otlp_spans') }}
    where batch_id > {{ done_batch() }} and run_id is not null
),

agents as (
    select * from spans
    where kind = 'agent'
),

-- What a run's spans say together. A run with no agent span has nothing else to go by.
gathered as (
    select
        trace_key,
        trace_id,
        run_id,
        min(loaded_at) as loaded_at,
        min(started_at) as started_at,
        max(ended_at) as ended_at,
        min(service) as service,
        min(tenant_id) as tenant_id,
        min(resource_tenant_id) as resource_tenant_id,
        min(session_id) as session_id,
        min(status) as status,
        bool_or(is_error) as is_error,
        min(case when is_error then error_message end) as error_message,
        {{ collect(tool_call, "kind = 'tool'") }} as tools
    from spans
    group by trace_key, trace_id, run_id
),

calls as (
    select
        *,
        -- A run is listed under the model of its largest call.
        row_number() over (
            partition by run_id
            order by model is null asc, coalesce(input_tokens, 0) + coalesce(output_tokens, 0) desc, span_id asc
        ) as size_rank
    from {{ ref('int_otlp_calls') }}
),

usage as (
    select
        run_id,
        min(case when size_rank = 1 then model end) as model,
        min(case when size_rank = 1 then coalesce(provider, reported_provider) end) as provider,
        min(case when size_rank = 1 then priced_as end) as priced_as,
        {{ call_totals() }}
    from calls
    group by run_id
),

runs as (
    select
        gathered.trace_key,
        gathered.trace_id,
        gathered.run_id,
        gathered.loaded_at,
        coalesce(agents.started_at, gathered.started_at) as event_ts,
        coalesce(agents.name, gathered.service) as agent_id,
        coalesce(
            agents.tenant_id, gathered.tenant_id, agents.resource_tenant_id, gathered.resource_tenant_id, 'default'
        ) as tenant_id,
        coalesce(agents.session_id, gathered.session_id) as session_id,
        case when agents.run_id is null then gathered.status else agents.status end as status,
        not coalesce(agents.is_error, gathered.is_error) as is_success,
        case
            when agents.is_error then agents.error_message
            when agents.run_id is null then gathered.error_message
        end as error_message,
        case
            when agents.run_id is null then {{ millis_between('gathered.started_at', 'gathered.ended_at') }}
            else {{ millis_between('agents.started_at', 'agents.ended_at') }}
        end as latency_ms,
        {{ each(or_empty('gathered.tools'), 'tool', struct_of({
            'name': 'tool.name', 'ms': 'tool.ms', 'is_error': 'tool.is_error'
        })) }} as tool_calls
    from gathered
    left join agents on gathered.run_id = agents.run_id
),

reported_elsewhere as (
    select distinct
        trace_id,
        agent_id
    from ({{ reported_runs('select trace_key from gathered') }})
    where
        record_id not in (
            select record_id from {{ searchable(ref('int_cross_stream_duplicates')) }}
            where trace_key in (select trace_key from gathered)
        )
)

select
    {{ last_batch() }} as batch_id,
    'otlp' as source,
    runs.*,
    {{ window_start('runs.event_ts') }} as window_start,
    {{ reporting_date('runs.event_ts') }} as event_date,
    usage.model,
    usage.provider,
    usage.priced_as,
    usage.input_tokens,
    usage.output_tokens,
    usage.cache_read_tokens,
    usage.cache_write_tokens,
    usage.cost_usd,
    usage.cache_savings_usd,
    coalesce(usage.is_unpriced, true) as is_unpriced,
    case
        when {{ status_in('runs.status', 'filtered_statuses') }} or {{ is_pruned('runs.event_ts') }} then 'filtered'
        when reported_elsewhere.trace_id is not null then 'duplicate'
        else 'kept'
    end as outcome
from runs
left join usage on runs.run_id = usage.run_id
left join reported_elsewhere
    on runs.trace_id = reported_elsewhere.trace_id and runs.agent_id = reported_elsewhere.agent_id
