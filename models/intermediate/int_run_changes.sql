{{ config(materialized='incremental_batches', meta={'strategy': 'view'}) }}

{% for runs in [ref('agent_runs'), ref('int_changes')] %}
    select
        batch_id,
        window_start,
        event_date,
        event_date as cost_date,
        cast(date_trunc('month', event_date) as date) as event_month,
        session_id
    from {{ runs }}
    {{ 'union all' if not loop.last }}
{% endfor %}
