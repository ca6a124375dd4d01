{{ config(materialized='ephemeral') }}

select *
from ({{ new_rows(ref('int_traced_runs')) }})
where outcome = 'kept' and run_id not in (select run_id from ({{ new_rows(ref('int_cross_stream_duplicates')) }}))
