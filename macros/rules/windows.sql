{# Tumbling windows, aligned to the epoch: the start is included and the end is not. #}
{% macro am_window_start(time) -%}
    {{ am_from_micros(am_micros_of(time) ~ ' - ' ~ am_micros_of(time) ~ ' % ' ~ am_setting('window_minutes') * 60000000) }}
{%- endmacro %}


{% macro am_window_end(start) -%}
    {{ start }} + interval '{{ am_setting("window_minutes") }}' minute
{%- endmacro %}


{# `metrics`, which has a window_start, with the window's end and whether it is closed. #}
{% macro am_with_window_state(metrics) -%}
    select {{ metrics }}.*, {{ am_window_end('windows.window_start') }} as window_end, windows.is_closed
    from {{ metrics }}
    inner join ({{ am_new_rows(ref('int_windows')) }}) as windows on {{ metrics }}.window_start = windows.window_start
{%- endmacro %}


{# The UTC time at which a day begins in the reporting time zone. #}
{% macro am_day_start(date) %}{{ am_midnight_in_zone(date, am_setting('reporting_timezone')) }}{% endmacro %}


{# The day on which a time falls in the reporting time zone. #}
{% macro am_reporting_date(time) -%}
    {%- set zone = am_setting('reporting_timezone') -%}
    {%- if zone not in modules.pytz.all_timezones_set -%}
        {{ exceptions.raise_compiler_error('The var reporting_timezone must name a zone, such as Europe/Berlin, not ' ~ zone) }}
    {%- endif -%}
    {{ 'cast(' ~ time ~ ' as date)' if zone == 'UTC' else am_date_in_zone(time, zone) }}
{%- endmacro %}
