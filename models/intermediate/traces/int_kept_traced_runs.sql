{{ config(materialized='ephemeral') }}

select *
from ({{ am_new_rows(ref('int_traced_runs')) }})
where outcome = 'kept' and run_id not in (select run_id from ({{ am_new_rows(ref('int_cross_stream_duplicates')) }}))
