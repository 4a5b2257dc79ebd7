{# dbt's own macro of this name, with one addition. dbt-bigquery makes a temporary table
   just to compare its columns. A model of tidemark's that names its partitions has compared
   them already. Every other model gets dbt's usual answer. #}
{% macro incremental_validate_on_schema_change(on_schema_change, default='ignore') %}
    {% if config.get('partitions') and '/* tidemark overwrites ' in (compiled_code or '') %}
        {{ return('ignore') }}
    {% endif %}
    {{ return(dbt.incremental_validate_on_schema_change(on_schema_change, default)) }}
{% endmacro %}
