{{ config(materialized='incremental_batches', meta={'strategy': 'view'}) }}

select cutoff from {{ source('raw', 'retention') }}
