{{ config(materialized='ephemeral') }}

select cutoff from {{ source('raw', 'retention') }}
