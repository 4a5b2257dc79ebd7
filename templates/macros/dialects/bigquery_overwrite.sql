{# BigQuery's side of the macro in tidemark_overwrite.sql. #}

{# dbt-bigquery merges straight from the model's select if its config lists `partitions`.
   config() does nothing once dbt has parsed the project, so this fills the list that it
   was given then. Under dbt 2 the list stays empty, which means the temporary table. #}
{% macro bigquery__tidemark_overwrite(days, columns) %}
    {% set partitions = config.get('partitions') if tidemark_is_building() and dbt_version.startswith('1.') else none %}
    {% if partitions is not none %}
        {% set written = [] %}
        {% for column in columns %}
            {% do written.append(tidemark_bare(column)) %}
        {% endfor %}
        {% for stale in range(partitions | length) %}
            {% do partitions.pop() %}
        {% endfor %}
        {% for day in (days if days and (tidemark_own_columns() | sort) == (written | sort) else []) %}
            {% do partitions.append(tidemark_date(day)) %}
        {% endfor %}
    {% endif %}
{% endmacro %}
