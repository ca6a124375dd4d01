{% macro new_records(raw) -%}
    select batch_id, record_id, loaded_at, file, line, problem, {{ parseable('payload') }} as payload
    from ({{ new_rows(raw) }})
{%- endmacro %}


{# The fields read from a record, under the names that both record streams share. #}
{% macro record_fields() -%}
    event_ts, tenant_id, agent_id, event_id, event_type, trace_id, session_id, model, status, error_message,
    latency_ms, {{ token_columns() | join(', ') }}, reported_cost_usd, tool_calls
{%- endmacro %}


{# What a record stream's staging model stores. Rejected records get no keys, so they claim none. #}
{% macro staged_columns() -%}
    batch_id, record_id, loaded_at, file, line, reject_reason,
    {{ record_fields() }},
    case
        when reject_reason is not null then null
        when event_id is not null then {{ lookup_key('tenant_id, event_id, status') }}
        when trace_id is not null
            {#- Such a copy has the same time. With the time first, a search skips all the rows of other times. #}
            then {{ whole_quotient(micros_of('event_ts'), 1000000) }} * 2147483648
                + {{ lookup_key('trace_id, agent_id, event_ts') }} % 2147483648
    end as copy_key,
    case when reject_reason is null and trace_id is not null then {{ lookup_key('trace_id') }} end as trace_key
{%- endmacro %}


{# Whether a time is before the cutoff of the last prune. #}
{% macro is_pruned(time) -%}
    coalesce({{ time }} < (select max(cutoff) from {{ ref('stg_retention') }}), false)
{%- endmacro %}
