{# Times and percentiles: what differs between engines. Sessions run in UTC, and every timestamp is UTC. #}

{% macro micros_of(time) %}{{ return(adapter.dispatch('micros_of')(time)) }}{% endmacro %}
{% macro duckdb__micros_of(time) %}epoch_us({{ time }}){% endmacro %}


{% macro from_micros(micros) %}{{ return(adapter.dispatch('from_micros')(micros)) }}{% endmacro %}
{% macro duckdb__from_micros(micros) %}make_timestamp({{ micros }}){% endmacro %}


{# ISO 8601 text in its extended form, converted to UTC. Null if there is no such time. #}
{% macro from_iso(text) %}{{ return(adapter.dispatch('from_iso')(text)) }}{% endmacro %}
{% macro duckdb__from_iso(text) -%}
    {#- A cast straight to timestamp would drop the offset. -#}
    make_timestamp(epoch_us(try_cast({{ text }} as timestamptz)))
{%- endmacro %}


{% macro date_in_zone(time, zone) %}{{ return(adapter.dispatch('date_in_zone')(time, zone)) }}{% endmacro %}
{% macro duckdb__date_in_zone(time, zone) -%}
    cast(timezone({{ text_literal(zone) }}, make_timestamptz(epoch_us({{ time }}))) as date)
{%- endmacro %}


{% macro midnight_in_zone(date, zone) %}{{ return(adapter.dispatch('midnight_in_zone')(date, zone)) }}{% endmacro %}
{% macro duckdb__midnight_in_zone(date, zone) -%}
    make_timestamp(epoch_us(timezone({{ text_literal(zone) }}, cast({{ date }} as timestamp))))
{%- endmacro %}


{# An exact, interpolated percentile: one of 50, 95 and 99. #}
{% macro percentile(value, rank) %}{{ return(adapter.dispatch('percentile')(value, rank)) }}{% endmacro %}
{% macro duckdb__percentile(value, rank) -%}
    {#- Identical aggregates run once, so the three share one pass. -#}
    quantile_cont({{ value }}, [0.5, 0.95, 0.99])[{{ [50, 95, 99].index(rank) + 1 }}]
{%- endmacro %}
