{# With a `dimension_prefix`, each dimension's column is part of the key too. #}
{% test am_unique_key(model, columns, dimension_prefix=none) %}
    {% set key %}
        {{ columns | join(', ') }}
        {% for name in am_dimensions() if dimension_prefix is not none %}, {{ adapter.quote(dimension_prefix ~ name) }}{% endfor %}
    {% endset %}
    select {{ key }}
    from {{ model }}
    group by {{ key }}
    having count(*) > 1
{% endtest %}
