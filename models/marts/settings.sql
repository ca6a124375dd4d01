{{ config(materialized='incremental_batches', meta={'strategy': 'whole', 'publish': true}) }}

select
    {{ am_text_literal(am_setting('reporting_timezone')) }} as reporting_timezone,
    cast({{ am_setting('window_minutes') }} as bigint) as window_minutes,
    {{ am_text_literal(am_run_metrics()) }} as run_metrics_sql,
    {{ am_text_literal(am_tool_metrics()) }} as tool_metrics_sql,
    (select count(*) from {{ ref('int_alert_rules') }}) as alert_rule_count
