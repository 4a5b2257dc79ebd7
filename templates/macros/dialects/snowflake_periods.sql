{# Where date_trunc starts a week depends on the session. #}
{% macro snowflake__tidemark_period_start(date, period) -%}
    cast(dateadd(day, 1 - {{ 'dayofweekiso' if period == 'week' else 'dayofmonth' }}({{ date }}), {{ date }}) as date)
{%- endmacro %}
