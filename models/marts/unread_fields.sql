{{ config(materialized='incremental_batches', meta={'strategy': 'append', 'publish': true}) }}

{% set columns = 'batch_id, loaded_at, model, reported_cost_usd, ' ~ am_token_columns() | join(', ') %}

with suspects as (
    select
        'otlp' as source,
        nullif(scope, '') as scope,
        {{ columns }},
        kind = 'model' or {{ am_finds('cast(suspect_keys as string)', '(?i)tokens') }} as is_call,
        false as is_success,
        {{ am_unnest_each('suspect_keys') }} as key
    from ({{ am_new_rows(ref('stg_otlp_spans')) }})
    where is_placed
    union all
    select
        source,
        null as scope,
        {{ columns }},
        true as is_call,
        is_success,
        {{ am_unnest_each('suspect_keys') }} as key
    from ({{ am_new_rows(ref('stg_records')) }})
    where reject_reason is null and suspect_keys is not null
),

-- A key is unread if what it seems to hold was not found elsewhere.
unread as (
    select * from suspects
    where
        case
            when {{ am_finds('key', '(?i)max|limit|budget|estimate|auth|saved') }} then false
            when {{ am_finds('key', '(?i)(^|[._])(time|ms|seconds)([._]|$)|per.?second') }} then false
            when {{ am_finds('key', '(?i)err|exception') }} then is_success and not {{ am_is_mapped('key') }}
            when {{ am_is_model_key('key') }}
                then model is null and (is_call or {{ am_finds('key', '(?i)(^|[._])(llm|ai|genai)[._]') }})
            when {{ am_finds('key', '(?i)cost') }}
                then reported_cost_usd is null and (is_call or {{ am_finds('key', '(?i)llm|ai[._]|usage|usd') }})
            when not {{ am_finds('key', '(?i)tokens|token.?(count|usage)|usage$|usage[._](in|out|prompt|compl)') }}
                then false
            when {{ am_finds('key', '(?i)cache.*(write|creat)') }} then cache_write_tokens is null
            when {{ am_finds('key', '(?i)cache') }} then cache_read_tokens is null
            when {{ am_finds('key', '(?i)reason|think|thought') }} then reasoning_tokens is null
            when {{ am_finds('key', '(?i)output|completion|[._]out$') }} then output_tokens is null
            when {{ am_finds('key', '(?i)input|prompt|[._]in$') }} then input_tokens is null
            else coalesce(input_tokens, output_tokens) is null
        end
)

select
    source,
    scope,
    key as name,
    cast(null as string) as value,
    count(*) as records,
    loaded_at,
    batch_id
from unread
group by all

union all

-- Statuses that count as failures only because they are not known.
select
    source,
    null as scope,
    'status' as name,
    left(status, 60) as value,
    count(*) as records,
    loaded_at,
    batch_id
from ({{ am_new_rows(ref('stg_records')) }})
where
    not is_success and error_key is null and reject_reason is null and not is_filtered
    and not {{ am_status_in('status', 'success_statuses') }} and not {{ am_is_known_failure('status') }}
group by all
