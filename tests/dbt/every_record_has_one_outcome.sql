-- Each outcome's count agrees with the table that holds those records or spans.
with counted as (
    select
        source,
        sum(loaded) as loaded,
        sum(kept) as kept,
        sum(rejected) as rejected
    from {{ ref('record_counts') }}
    group by source
),

expected as (
    {% for stream in am_record_streams() %}
        select
            '{{ stream }}' as source,
            (
                select count(*) from ({{ am_with_kept(
                    "(select '" ~ stream ~ "' as source from " ~ source('raw', stream) ~ ')', source('raw', 'kept_records'), ['']
                ) }})
                where source = '{{ stream }}'
            ) as loaded,
            (select count(*) from {{ ref('agent_runs') }} where source = '{{ stream }}') as kept,
            (select count(*) from {{ ref('rejected_records') }} where source = '{{ stream }}') as rejected
        union all
    {% endfor %}
    select
        'otlp' as source,
        (select count(*) from {{ ref('stg_otlp_spans') }}) as loaded,
        (
            select count(*) from {{ ref('int_spans') }}
            where not is_rejected and run_id in (select run_id from {{ ref('agent_runs') }})
        ) as kept,
        (select count(*) from {{ ref('rejected_records') }} where source = 'otlp') as rejected
),

-- An export that gave no row at all would be missing from every count.
unstaged as (
    select count(*) as exports from {{ source('raw', 'otlp') }}
    where record_id not in (select record_id from {{ ref('stg_otlp_spans') }})
)

select expected.source
from expected
left join counted on expected.source = counted.source
cross join unstaged
where
    expected.loaded <> coalesce(counted.loaded, 0)
    or expected.kept <> coalesce(counted.kept, 0)
    or expected.rejected <> coalesce(counted.rejected, 0)
    or (expected.source = 'otlp' and unstaged.exports > 0)
