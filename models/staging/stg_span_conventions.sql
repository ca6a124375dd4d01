{{ config(materialized='incremental_batches', meta={'strategy': 'whole'}) }}

select *
from (
    values
    {% for row in am_span_conventions() %}
        (
            {{ loop.index }}
            {% for value in [
                row.emitter, row.field, row.key, row.get('path') and am_json_path(row.path), row.get('path') and row.path[-1],
                row.get('pattern'), row.get('is'), row.get('span'), row.get('scope'), row.get('gives')
            ] %}
                , {{ 'null' if value is none else am_text_literal(value) }}
            {% endfor %}
        ){{ ',' if not loop.last }}
    {% endfor %}
) as conventions (rank, emitter, field, key, path, leaf, pattern, value_like, span_like, scope_like, gives)
