{% macro postgres__tidemark_month_end(date) -%}
    cast(date_trunc('month', cast({{ date }} as timestamp)) + interval '1 month - 1 day' as date)
{%- endmacro %}
