{% macro am_token_columns() %}
    {{ return([
        'input_tokens', 'output_tokens', 'cache_read_tokens', 'cache_write_tokens', 'cache_write_1h_tokens', 'reasoning_tokens'
    ]) }}
{% endmacro %}


{# 0 input with 0 output says nothing. #}
{% macro am_has_tokens() %}coalesce(input_tokens, 0) + coalesce(output_tokens, 0) > 0{% endmacro %}


{#
    Token counts that mean the same for every producer: input includes cached tokens, cache writes include those
    kept for an hour, and output includes reasoning.

    `reported` has each of `am_token_columns` and total_tokens as given_*, and input_omits_cache and output_omits_reasoning
    for what its producer is known to leave out. The counts can show a gap too. The result adds `am_token_columns`.
#}
{% macro am_whole_usage(reported) -%}
    with parts as (
        select
            *,
            coalesce(given_input_tokens, 0) as n_input,
            coalesce(given_output_tokens, 0) as n_output,
            coalesce(given_cache_read_tokens, 0) + greatest(given_cache_write_tokens, given_cache_write_1h_tokens, 0) as n_cached,
            coalesce(given_reasoning_tokens, 0) as n_reasoning,
            -- A total alone cannot be split.
            case
                when coalesce(given_input_tokens, given_output_tokens) is null then 0
                else greatest(coalesce(given_total_tokens, 0) - coalesce(given_input_tokens, 0) - coalesce(given_output_tokens, 0), 0)
            end as n_gap
        from {{ reported }}
    ),

    omitted as (
        select
            *,
            case
                when input_omits_cache or n_cached > n_input or n_gap in (n_cached, n_cached + n_reasoning) then n_cached
                else 0
            end as more_cached,
            case
                when n_reasoning > n_output or (output_omits_reasoning and given_total_tokens is distinct from n_input + n_output)
                    then n_reasoning
                else 0
            end as more_reasoning
        from parts
    ),

    -- The rest of a gap is reasoning, unless that is accounted for or the input is what is missing.
    split as (
        select
            *,
            case
                when n_reasoning > 0 then least(n_reasoning, greatest(n_gap - more_cached, more_reasoning))
                when given_input_tokens is null then 0
                else greatest(n_gap - more_cached, 0)
            end as more_output
        from omitted
    )

    select
        *,
        case
            when greatest(more_cached, n_gap - more_output) > 0 then n_input + greatest(more_cached, n_gap - more_output)
            else given_input_tokens
        end as input_tokens,
        case when more_output > 0 then n_output + more_output else given_output_tokens end as output_tokens,
        given_cache_read_tokens as cache_read_tokens,
        greatest(given_cache_write_tokens, given_cache_write_1h_tokens) as cache_write_tokens,
        given_cache_write_1h_tokens as cache_write_1h_tokens,
        case
            when more_output > n_reasoning and given_output_tokens is not null then more_output
            else given_reasoning_tokens
        end as reasoning_tokens
    from split
{%- endmacro %}
