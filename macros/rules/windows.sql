{# Tumbling windows, aligned to the epoch: the start is included and the end is not. #}
{% macro window_start(time) -%}
    {{ from_micros(micros_of(time) ~ ' - ' ~ micros_of(time) ~ ' % ' ~ setting('window_minutes') * 60000000) }}
{%- endmacro %}


{% macro window_end(start) -%}
    {{ start }} + interval '{{ setting("window_minutes") }}' minute
{%- endmacro %}


{# `metrics`, which has a window_start, with the window's end and whether it is closed. #}
{% macro with_window_state(metrics) -%}
    select {{ metrics }}.*, {{ window_end('windows.window_start') }} as window_end, windows.is_closed
    from {{ metrics }}
    inner join ({{ new_rows(ref('int_windows')) }}) as windows on {{ metrics }}.window_start = windows.window_start
{%- endmacro %}


{# The UTC time at which a day begins in the reporting time zone. #}
{% macro day_start(date) %}{{ midnight_in_zone(date, setting('reporting_timezone')) }}{% endmacro %}


{# The day on which a time falls in the reporting time zone. #}
{% macro reporting_date(time) -%}
    {%- set zone = setting('reporting_timezone') -%}
    {%- if zone not in modules.pytz.all_timezones_set -%}
        {{ exceptions.raise_compiler_error('The var reporting_timezone must name a zone, such as Europe/Berlin, not ' ~ zone) }}
    {%- endif -%}
    {{ 'cast(' ~ time ~ ' as date)' if zone == 'UTC' else date_in_zone(time, zone) }}
{%- endmacro %}
