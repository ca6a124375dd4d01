{{ config(materialized='incremental_batches', meta={'strategy': 'whole'}) }}

select conventions.*
from (
    values
    {% for row in am_span_conventions() %}
            ({{ loop.index }}, {{ am_convention_values(row) }}){{ ',' if not loop.last }}
    {% endfor %}
) as conventions (rank, emitter, field, key, path, leaf, pattern, value_like, span_like, scope_like, gives)
