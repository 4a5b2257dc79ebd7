{% macro bigquery__tidemark_period_start(date, period) -%}
    date_trunc({{ date }}, {{ 'isoweek' if period == 'week' else period }})
{%- endmacro %}
