{{ config(materialized='incremental_batches', meta={'strategy': 'append', 'search_key': 'trace_key'}) }}

with changed as (
    select trace_key from ({{ am_new_rows(ref('stg_otlp_spans')) }})
    union all
    select trace_key from {{ am_searchable(ref('stg_otlp_spans')) }}
    where {{ am_is_touched(['trace_key'], ref('stg_records')) }}
    union all
    select trace_key from ({{ am_new_rows(ref('int_duplicates')) }})
    where loaded_batch <= {{ am_done_batch() }}

    -- New in one stream of records, and known in another. A home with one stream searches nothing.
    {% for stream in am_record_streams() %}
        union all
        select trace_key from {{ am_searchable(ref('stg_records')) }}
        where
            source = '{{ stream }}'
            and trace_key in (
                select trace_key from ({{ am_new_rows(ref('stg_records')) }}) where source <> '{{ stream }}'
            )
    {% endfor %}
)

select distinct
    {{ am_last_batch() }} as batch_id,
    trace_key
from changed
where trace_key is not null
