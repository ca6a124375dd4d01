{{ config(materialized='incremental_batches', meta={'strategy': 'whole', 'publish': true}) }}

select
    {{ text_literal(setting('reporting_timezone')) }} as reporting_timezone,
    cast({{ setting('window_minutes') }} as bigint) as window_minutes,
    {{ text_literal(run_metrics()) }} as run_metrics_sql,
    {{ text_literal(tool_metrics()) }} as tool_metrics_sql
