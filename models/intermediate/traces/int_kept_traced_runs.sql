{{ config(materialized='ephemeral') }}

select * from ({{ am_new_or_rejudged_rows(ref('int_traced_runs'), 'run_id') }})
where
    outcome = 'kept'
    and run_id not in (select run_id from {{ am_searchable(ref('int_cross_stream_duplicates')) }})
