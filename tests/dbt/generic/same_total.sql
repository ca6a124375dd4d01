{# The model's `total` equals `expected`, an aggregate over agent_runs. #}
{% test am_same_total(model, total, expected) %}
    with totals as (
        select
            (select coalesce({{ total }}, 0) from {{ model }}) as total,
            (select coalesce({{ expected }}, 0) from {{ ref('agent_runs') }}) as expected
    )

    select * from totals
    where total <> expected
{% endtest %}
