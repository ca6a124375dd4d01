{% macro new_records(raw) -%}
    select batch_id, record_id, loaded_at, file, line, problem, {{ parseable('payload') }} as payload
    from ({{ new_rows(raw) }})
{%- endmacro %}


{# What two records with only a trace id must agree in, to be copies. #}
{% macro compared_columns() -%}
    source, event_ts, tenant_id, agent_id, event_id, event_type, trace_id, session_id, model, status, error_message,
    latency_ms, {{ listed(token_columns()) }} reported_cost_usd, tool_calls
{%- endmacro %}


{# Select-list items by which a record's copies are found. Rejected records get no keys, so they claim none. #}
{% macro record_keys() -%}
    case
        when reject_reason is not null then null
        when given_event_id is not null then {{ lookup_key('source, tenant_id, given_event_id, status') }}
        when given_trace_id is not null
            {#- Such a copy has the same time. With the time first, a search skips all the rows of other times. #}
            then {{ whole_quotient(micros_of('given_ts'), 1000000) }} * 2147483648
                + {{ lookup_key('source, given_trace_id, given_agent, given_ts') }} % 2147483648
    end as copy_key,
    case when reject_reason is null and given_trace_id is not null then {{ lookup_key('given_trace_id') }} end as trace_key
{%- endmacro %}


{% macro record_error_type() -%}
    {{ error_type(
        'coalesce(' ~ type_name('given_error_type') ~ ', ' ~ exception_in('error_message') ~ ')',
        "concat_ws(' ', status, error_message)"
    ) }}
{%- endmacro %}


{#
    A record's keys that have a value and may hold usage, a cost or an error. Searching every record would slow each load,
    so this takes a file's first 100 lines, and then one in 100.
#}
{% macro sampled_keys() -%}
    case
        when line <= 100 or line % 100 = 0 then regexp_extract_all(payload, {{ text_literal(
            '(?i)[{,] ?"([\\w.]{0,40}(?:token|usage|cost|error|exception|\\berr\\b)[\\w.]{0,40})" ?: ?(?:[1-9t]|0\\.0*[1-9]|"[^"]|\\{ ?")'
        ) }}, 1)
    end
{%- endmacro %}


{# Whether a time is before the cutoff of the last prune. #}
{% macro is_pruned(time) -%}
    coalesce({{ time }} < (select max(cutoff) from {{ ref('stg_retention') }}), false)
{%- endmacro %}
