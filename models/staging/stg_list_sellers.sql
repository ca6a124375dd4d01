{{ config(materialized='incremental_batches', meta={'strategy': 'view'}) }}

select * from {{ source('raw', 'list_sellers') }}
