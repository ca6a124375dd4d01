{{ config(materialized='incremental_batches', meta={'strategy': 'static'}) }}

select {{ text_literal(setting('reporting_timezone')) }} as reporting_timezone
