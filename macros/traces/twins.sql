{#
    Twins are spans that report one call, from different instrumentations, in one trace or two. They start within
    `am_twin_micros` of each other, which bounds the search for them.
#}
{% macro am_twin_micros() %}{{ return(600000000) }}{% endmacro %}


{#
    Select-list items by which a staged call's twins are found: they share its id, or they look alike.
    An id that its producer repeats, such as Ollama's `chatcmpl-7` or a tool's `call_0`, proves nothing alone.
#}
{% macro am_twin_keys() -%}
    case when kind in ('model', 'tool') then {{ am_whole_quotient(am_micros_of('started_at'), am_twin_micros()) }} end as twin_period,
    case
        when kind = 'model' and not {{ am_matches('call_id', 'chatcmpl-\\d{1,3}|__fake_id__') }} then {{ am_lookup_key('call_id') }}
        when kind = 'tool' and {{ am_matches('call_id', '.*[A-Za-z0-9]{12}.*') }} then {{ am_lookup_key('call_id, name') }}
    end as id_key,
    case
        when kind = 'model' then {{ am_lookup_key('service, coalesce(input_tokens, 0), coalesce(output_tokens, 0)') }}
        when kind = 'tool' then {{ am_lookup_key('service, name') }}
    end as look_key
{%- endmacro %}


{# Whether a row's twin_period is at or beside that of a row of `calls`. #}
{% macro am_is_about_then(calls) -%}
    twin_period in (
        select {{ am_unnest_each(am_list_between('twin_period - 1', 'twin_period + 1')) }}
        from (select distinct twin_period from {{ calls }} where twin_period is not null)
    )
{%- endmacro %}


{#
    A query for the trace_key and node of the rows of `pool` that may have a twin among `calls`, or compete for one.
    The pool includes the calls themselves. Pairing by time looks up to four calls' lengths away.
#}
{% macro am_twin_suspects(calls, pool) -%}
    {#- Not a step of its own, which would be read whole. Each use reads few columns, and most read no rows. -#}
    {%- set nearby -%}
        (select * from {{ pool }} where {{ am_is_about_then(calls) }})
    {%- endset -%}
    with repeated as (
        select id_key from {{ nearby }}
        where id_key in (select id_key from {{ calls }})
        group by id_key
        having count(*) > 1
    ),

    -- Twins that share no id overlap in time.
    contested as (
        select look_key from {{ nearby }}
        where ended_at >= (select min(started_at) from {{ calls }})
        group by look_key
        having min(scope) <> max(scope) or bool_or(call_id is not null and id_key is null)
    ),

    reaches as (
        select look_key, 4 * max({{ am_micros_of('ended_at') }} - {{ am_micros_of('started_at') }}) as reach
        from {{ nearby }}
        where look_key in (select look_key from contested)
        group by look_key
    ),

    stretches as (
        select
            look_key,
            min({{ am_micros_of('started_at') }} - reach) as from_micros,
            max({{ am_micros_of('started_at') }} + reach) as until_micros
        from {{ calls }}
        inner join reaches using (look_key)
        group by look_key
    )

    select trace_key, node from {{ nearby }}
    where id_key in (select id_key from repeated)
    union all
    select trace_key, node from {{ nearby }}
    inner join stretches using (look_key)
    where {{ am_micros_of('started_at') }} between from_micros and until_micros
{%- endmacro %}


{# Aggregates, with an optional `over` clause: the most that any report of a call says. #}
{% macro am_fullest_values(over='') -%}
    {%- for column in am_token_columns() + ['reported_cost_usd', 'response_model', 'model', 'reported_provider', 'service_tier'] %}
    max({{ column }}) {{ over }} as {{ column }}{{ ',' if not loop.last }}
    {%- endfor %}
{%- endmacro %}
