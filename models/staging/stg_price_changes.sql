{{ config(materialized='incremental_batches', meta={'strategy': 'view'}) }}

select * from {{ source('raw', 'price_changes') }}
