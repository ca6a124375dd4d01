{{ config(
    materialized='incremental_batches',
    meta={
        'strategy': 'replace', 'changes': 'int_affected_traces', 'key': ['trace_key'],
        'triggers': ['int_affected_traces'], 'needs_stream': 'otlp'
    }
) }}

-- depends_on: {{ ref('int_affected_traces') }}
{% set of_call = ['event_ts', 'span_id', 'ms', 'error_type'] %}
{% set of_model = am_token_columns() + [
    'model', 'reported_provider', 'service_tier', 'price_key', 'reported_cost_usd', 'is_one_call'
] %}

with calls as (
    select
        run_id,
        kind,
        kind = 'model' as is_model_call,
        stands,
        is_restated,
        event_ts,
        ended_at,
        coalesce(ended_at, event_ts) as last_seen_at,
        span_id,
        name,
        {{ am_millis_between('event_ts', 'ended_at') }} as ms,
        error_type,
        {{ of_model | join(', ') }}
    from {{ ref('int_counted_calls') }}
),

gathered as (
    select
        run_id,
        {{ am_collect(am_struct_from(of_call + ['name']), "kind = 'tool' and stands") }} as tools,
        {{ am_collect(am_struct_from(of_call + of_model), "kind = 'model' and stands") }} as model_calls,
        bool_or(stands) as has_standing_call,
        bool_and(case when kind = 'model' then is_restated end) as is_restated,
        max(ended_at) as ended_at,
        max({{ am_struct_from(['is_model_call', 'last_seen_at', 'span_id', 'error_type']) }}) as last_call
    from calls
    group by run_id
),

-- What a run's own span does not say, one beneath it may.
beneath as (
    select
        run_id,
        min(loaded_at) as loaded_at,
        min(named_agent) as agent,
        {% for label in am_span_labels() %}
            min({{ label }}) as {{ label }},
            min(resource_{{ label }}) as resource_{{ label }},
        {% endfor %}
        min(session_id) as session_id,
        min(status) as status,
        max_by(error_message, case when is_error then {{ am_struct_from(['ended_at', 'node']) }} end) as error_message
    from ({{ am_new_rows(ref('int_spans')) }})
    group by run_id
),

-- A run with no span of its own ends with its last call, and fails with its last model call.
runs as (
    select
        holders.trace_key,
        holders.trace_id,
        holders.run_id,
        holders.parent_run_id,
        holders.record_id,
        beneath.loaded_at,
        holders.started_at as event_ts,
        coalesce(holders.name, beneath.agent, holders.wrapper_name, holders.service) as agent_id,
        {% for label in am_span_labels() %}
            coalesce(
                holders.{{ label }}, beneath.{{ label }}, holders.resource_{{ label }}, beneath.resource_{{ label }}
            ) as {{ label }},
        {% endfor %}
        coalesce(holders.session_id, beneath.session_id) as session_id,
        case when holders.is_loose then beneath.status else holders.status end as status,
        case
            when holders.is_loose or holders.fails_silently then gathered.last_call.error_type
            else holders.error_type
        end as error_type,
        coalesce(case when not holders.is_loose then holders.error_message end, beneath.error_message) as error_message,
        case when holders.is_loose then gathered.ended_at else holders.ended_at end as ended_at,
        gathered.tools,
        gathered.model_calls,
        gathered.run_id is not null as has_calls,
        gathered.is_restated is not null as has_model_calls,
        -- A second instrumentation's report of a whole run.
        case when holders.is_loose then not gathered.has_standing_call else gathered.is_restated end as is_twin
    from {{ ref('int_holders') }} as holders
    inner join beneath on holders.run_id = beneath.run_id
    left join gathered on holders.run_id = gathered.run_id
)

select
    {{ am_last_batch() }} as batch_id,
    'otlp' as source,
    trace_key,
    trace_id,
    run_id,
    parent_run_id,
    record_id,
    loaded_at,
    event_ts,
    {{ am_window_start('event_ts') }} as window_start,
    {{ am_reporting_date('event_ts') }} as event_date,
    {{ 'coalesce(own_agent, agent_id) as' if 'own_agent' in am_span_labels() }} agent_id,
    coalesce(tenant_id, 'default') as tenant_id,
    {{ am_listed(am_label_columns()) }}
    session_id,
    cast(null as string) as event_id,
    status,
    error_type is null as is_success,
    error_type,
    case when error_type is not null then error_message end as error_message,
    {{ am_millis_between('event_ts', 'ended_at') }} as latency_ms,
    {{ am_each(am_or_empty('tools'), 'tool', am_struct_of({
        'name': 'tool.name', 'ms': 'tool.ms', 'error_type': 'tool.error_type'
    })) }} as tool_calls,
    model_calls,
    -- With no model call that stands, a run cost nothing if its calls count elsewhere, or if it failed before any.
    has_model_calls or (error_type is not null and not has_calls) as is_free_without_calls,
    case
        when is_twin then 'duplicate'
        when {{ am_status_in('status', 'filtered_statuses') }} or {{ am_is_pruned('event_ts') }} then 'filtered'
        else 'kept'
    end as outcome
from runs
