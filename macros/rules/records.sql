{# The new raw records. One with a `problem` has no payload, so that no model can stumble on it. #}
{% macro am_new_records(raw) -%}
    select
        batch_id, record_id, loaded_at, file, line, problem,
        case when problem is null then {{ am_parseable('payload') }} end as payload
    from (
        select
            batch_id, record_id, loaded_at, file, line, payload,
            case
                when problem is not null then problem
                when {{ am_has_too_many_values('payload') }}
                    then 'the record has over {{ "{:,}".format(am_most("values")) }} commas and brackets'
            end as problem
        from ({{ am_new_rows(raw) }})
    )
{%- endmacro %}


{# What two records with only a trace id must agree in, to be copies. #}
{% macro am_compared_columns() -%}
    source, event_ts, tenant_id, agent_id, event_id, event_type, trace_id, session_id, model, status, is_success, error_key,
    latency_ms, {{ am_listed(am_token_columns()) }} reported_cost_usd, tool_calls
{%- endmacro %}


{# Select-list items by which a record's copies are found. Rejected records have no ids, so they claim none. #}
{% macro am_record_keys() -%}
    case
        when event_id is not null then {{ am_lookup_key('source, tenant_id, event_id, status') }}
        when trace_id is not null
            {#- Such a copy has the same time. With the time first, a search skips all the rows of other times. #}
            then {{ am_whole_quotient(am_micros_of('event_ts'), 1000000) }} * 2147483648
                + {{ am_lookup_key('source, trace_id, agent_id, event_ts') }} % 2147483648
    end as copy_key,
    case when trace_id is not null then {{ am_lookup_key('trace_id') }} end as trace_key
{%- endmacro %}


{% macro am_record_latency() -%}
    coalesce(
        {%- if 'latency_seconds' in am_fields() %}given_latency_seconds, {% endif %}
        {%- if 'end_ts' in am_fields() %}
        case when given_end_ts >= given_ts then {{ am_millis_between('given_ts', 'given_end_ts') }} end,
        {%- endif %} given_latency_ms
    )
{%- endmacro %}


{% macro am_record_error_type() -%}
    {{ am_error_type(
        'coalesce(' ~ am_type_name('error_type') ~ ', ' ~ am_exception_in('error_text') ~ ')',
        "concat_ws(' ', status, error_text)"
    ) }}
{%- endmacro %}


{#
    A record's keys that have a value and may hold usage, a cost or an error. Searching every record would slow each load,
    so this takes a file's first 20 lines, and then one in 499.
#}
{% macro am_sampled_keys() -%}
    {%- set key = am_text_literal('([\\w.]+)" ?: ?(?:[1-9t]|0\\.0*[1-9]|"[^"]|\\{ ?")') -%}
    case
        when line <= 20 or line % 499 = 0 then {{ am_keep(
            'regexp_extract_all(payload, ' ~ key ~ ', 1)', 'k', am_finds('k', '(?i)token|usage|cost|error|exception|^err$')
        ) }}
    end
{%- endmacro %}


{# Whether a time is before the cutoff of the last prune. #}
{% macro am_is_pruned(time) -%}
    coalesce({{ time }} < (select max(cutoff) from {{ ref('stg_retention') }}), false)
{%- endmacro %}
