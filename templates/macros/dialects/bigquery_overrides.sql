{# Two of dbt's own macros, each with one addition for a model whose SQL names the dates that
   it replaces. Every other model gets dbt's usual answer. #}

{# The dates cannot go in the `partitions` config: dbt would write them to its manifest,
   and state:modified would then select the model. #}
{% macro bq_insert_overwrite_sql(
    tmp_relation, target_relation, sql, unique_key, partition_by, partitions, dest_columns, tmp_relation_exists, copy_partitions
) %}
    {{ return(dbt.bq_insert_overwrite_sql(
        tmp_relation, target_relation, sql, unique_key, partition_by, tidemark_named_partitions() or partitions,
        dest_columns, tmp_relation_exists, copy_partitions
    )) }}
{% endmacro %}

{# dbt-bigquery makes a temporary table just to compare its columns, which such a model has named. #}
{% macro incremental_validate_on_schema_change(on_schema_change, default='ignore') %}
    {{ return('ignore' if tidemark_named_partitions() else dbt.incremental_validate_on_schema_change(on_schema_change, default)) }}
{% endmacro %}

{# The dates from tidemark_overwrite, unless the table has other columns than the model. #}
{% macro tidemark_named_partitions() %}
    {% set parts = (compiled_code or '').split('\n/* tidemark overwrites ') %}
    {% set dates = [] %}
    {% if target.type == 'bigquery' and (parts | length) > 1 and tidemark_columns_note(tidemark_own_columns()) in parts[1] %}
        {% for date in parts[1].split(' */')[0].split(' ') %}
            {% do dates.append("date '" ~ date ~ "'") %}
        {% endfor %}
    {% endif %}
    {{ return(dates) }}
{% endmacro %}
