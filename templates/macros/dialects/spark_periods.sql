{% macro spark__tidemark_period_start(date, period) -%}
    trunc({{ date }}, '{{ period }}')
{%- endmacro %}
