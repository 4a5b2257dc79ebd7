{# The config of a generated table. Each run replaces whole dates of the column
   that insert_overwrite names, by the strategy that does so on this warehouse.

   A config() in the file wins over a properties file, so `unless_set` lists the
   defaults that the contract replaces there. Other arguments go to config(). #}
{% macro tidemark_config(insert_overwrite, cluster_by=[], unless_set=[]) %}
    {% set settings = {
        'materialized': 'incremental',
        'incremental_strategy': tidemark_strategy(),
        'partition_by': tidemark_partition_by(insert_overwrite),
        'unique_key': tidemark_unique_key(insert_overwrite),
        'on_schema_change': 'fail'
    } %}
    {% for name, value in tidemark_table_options(insert_overwrite, cluster_by).items() %}
        {% if name not in unless_set %}
            {% do settings.update({name: value}) %}
        {% endif %}
    {% endfor %}
    {% do settings.update(kwargs) %}
    {% do config(settings) %}
{% endmacro %}

{% macro tidemark_view_config() %}
    {% do tidemark_check_warehouse() %}
    {% do config(materialized='view') %}
{% endmacro %}

{# The strategy that replaces whole days. The insert_overwrite of Snowflake
   replaces the whole table, and so can that of Databricks. #}
{% macro tidemark_strategy() %}
    {% do tidemark_check_warehouse() %}
    {{ return(tidemark_strategies()[target.type]) }}
{% endmacro %}

{% macro tidemark_unique_key(column) %}
    {{ return(column if tidemark_strategy() == 'delete+insert' else none) }}
{% endmacro %}
