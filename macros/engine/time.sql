{# Times and percentiles: what differs between engines. Sessions run in UTC, and every timestamp is UTC. #}

{% macro am_micros_of(time) %}{{ return(adapter.dispatch('am_micros_of')(time)) }}{% endmacro %}
{% macro duckdb__am_micros_of(time) %}epoch_us({{ time }}){% endmacro %}


{% macro am_from_micros(micros) %}{{ return(adapter.dispatch('am_from_micros')(micros)) }}{% endmacro %}
{% macro duckdb__am_from_micros(micros) %}make_timestamp({{ micros }}){% endmacro %}


{# ISO 8601 text in its extended form, converted to UTC. Null if there is no such time. #}
{% macro am_from_iso(text) %}{{ return(adapter.dispatch('am_from_iso')(text)) }}{% endmacro %}
{% macro duckdb__am_from_iso(text) -%}
    {#- A cast straight to timestamp would drop the offset. -#}
    make_timestamp(epoch_us(try_cast({{ text }} as timestamptz)))
{%- endmacro %}


{% macro am_date_in_zone(time, zone) %}{{ return(adapter.dispatch('am_date_in_zone')(time, zone)) }}{% endmacro %}
{% macro duckdb__am_date_in_zone(time, zone) -%}
    cast(timezone({{ am_text_literal(zone) }}, make_timestamptz(epoch_us({{ time }}))) as date)
{%- endmacro %}


{% macro am_midnight_in_zone(date, zone) %}{{ return(adapter.dispatch('am_midnight_in_zone')(date, zone)) }}{% endmacro %}
{% macro duckdb__am_midnight_in_zone(date, zone) -%}
    make_timestamp(epoch_us(timezone({{ am_text_literal(zone) }}, cast({{ date }} as timestamp))))
{%- endmacro %}


{# An exact, interpolated percentile: one of 50, 95 and 99. #}
{% macro am_percentile(value, rank) %}{{ return(adapter.dispatch('am_percentile')(value, rank)) }}{% endmacro %}
{% macro duckdb__am_percentile(value, rank) -%}
    {#- Identical aggregates run once, so the three share one pass. -#}
    quantile_cont({{ value }}, [0.5, 0.95, 0.99])[{{ [50, 95, 99].index(rank) + 1 }}]
{%- endmacro %}
