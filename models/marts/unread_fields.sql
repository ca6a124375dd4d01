{{ config(materialized='incremental_batches', meta={'strategy': 'append', 'publish': true, 'needs_stream': 'otlp'}) }}

with suspects as (
    select
        *,
        kind = 'model' or {{ finds('cast(suspect_keys as string)', '(?i)tokens') }} as is_call,
        {{ unnest_each('suspect_keys') }} as key
    from ({{ new_rows(ref('stg_otlp_spans')) }})
),

-- A key is unread if what it seems to hold was not found elsewhere.
unread as (
    select * from suspects
    where
        case
            when {{ finds('key', '(?i)max|limit|budget|estimate|auth|(^|[._])(time|ms|seconds)([._]|$)|per.?second') }}
                then false
            when {{ is_model_key('key') }}
                then model is null and (is_call or {{ finds('key', '(?i)(^|[._])(llm|ai|genai)[._]') }})
            when {{ finds('key', '(?i)cost') }}
                then reported_cost_usd is null and (is_call or {{ finds('key', '(?i)llm|ai[._]|usage|usd') }})
            when not {{ finds('key', '(?i)tokens|token.?(count|usage)|usage$|usage[._](in|out|prompt|compl)') }}
                then false
            when {{ finds('key', '(?i)cache.*(write|creat)') }} then cache_write_tokens is null
            when {{ finds('key', '(?i)cache') }} then cache_read_tokens is null
            when {{ finds('key', '(?i)reason|think|thought') }} then reasoning_tokens is null
            when {{ finds('key', '(?i)output|completion') }} then output_tokens is null
            when {{ finds('key', '(?i)input|prompt') }} then input_tokens is null
            else coalesce(input_tokens, output_tokens) is null
        end
)

select
    'otlp' as source,
    nullif(scope, '') as scope,
    key as name,
    count(*) as records,
    loaded_at,
    batch_id
from unread
group by batch_id, loaded_at, scope, key
