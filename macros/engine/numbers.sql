{# Exact arithmetic: what differs between engines. A unit is 1e-12 dollars, the last digit of a cost. #}

{% macro am_whole_quotient(dividend, divisor) %}{{ return(adapter.dispatch('am_whole_quotient')(dividend, divisor)) }}{% endmacro %}
{% macro duckdb__am_whole_quotient(dividend, divisor) %}(({{ dividend }}) // {{ divisor }}){% endmacro %}


{% macro am_to_units(dollars) %}{{ return(adapter.dispatch('am_to_units')(dollars)) }}{% endmacro %}
{% macro duckdb__am_to_units(dollars) -%}
    {#- In two parts, each exact in 64 bits: DuckDB's wider decimals are many times slower. -#}
    cast(floor({{ dollars }}) as bigint) * 1000000000000
    + cast(cast({{ dollars }} - floor({{ dollars }}) as double) * 1e12 as bigint)
{%- endmacro %}


{% macro am_from_units(units) %}{{ return(adapter.dispatch('am_from_units')(units)) }}{% endmacro %}
{% macro duckdb__am_from_units(units) -%}
    cast(cast({{ units }} as decimal(18, 0)) * 0.000000000001 as decimal(18, 12))
{%- endmacro %}
