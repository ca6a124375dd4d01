{{ config(materialized='incremental_batches', meta={'strategy': 'append', 'publish': true}) }}

select
    source,
    loaded_at,
    count(*) as loaded,
    {{ count_where("outcome = 'kept'") }} as kept,
    {{ count_where("outcome = 'filtered'") }} as filtered,
    {{ count_where("outcome = 'duplicate'") }} as duplicates,
    {{ count_where("outcome = 'rejected'") }} as rejected,
    batch_id
from {{ ref('int_record_outcomes') }}
group by source, loaded_at, batch_id
