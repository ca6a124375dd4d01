-- Counts agree from the raw tables through to the marts.
with counted as (
    select
        coalesce(sum(loaded), 0) as loaded,
        coalesce(sum(kept + filtered + duplicates + rejected), 0) as outcomes,
        coalesce(sum(kept), 0) as kept,
        coalesce(sum(rejected), 0) as rejected
    from {{ ref('record_counts') }}
    where source <> 'otlp'
)

select * from counted
where
    loaded <> outcomes
    or loaded <> (
        (select count(*) from {{ source('raw', 'agent_runs') }})
        + (select count(*) from {{ source('raw', 'agent_traces') }})
    )
    or kept <> (select {{ count_where("source <> 'otlp'") }} from {{ ref('agent_runs') }})
    or rejected <> (select {{ count_where("source <> 'otlp'") }} from {{ ref('rejected_records') }})
