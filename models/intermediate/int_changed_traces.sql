{{ config(materialized='incremental_batches', meta={'strategy': 'append', 'search_key': 'trace_key'}) }}

with changed as (
    select trace_key from ({{ new_rows(ref('stg_otlp_spans')) }})
    union all
    select trace_key from {{ searchable(ref('stg_otlp_spans')) }}
    where {{ is_touched(['trace_key'], ref('stg_records')) }}
    union all
    select trace_key from ({{ new_rows(ref('int_duplicates')) }})
    where loaded_batch <= {{ done_batch() }}

    -- New in one stream of records, and known in another. A home with one stream searches nothing.
    {% for stream in record_streams() %}
        union all
        select trace_key from {{ searchable(ref('stg_records')) }}
        where
            source = '{{ stream }}'
            and trace_key in (select trace_key from ({{ new_rows(ref('stg_records')) }}) where source <> '{{ stream }}')
    {% endfor %}
)

select distinct
    {{ last_batch() }} as batch_id,
    trace_key
from changed
where trace_key is not null
