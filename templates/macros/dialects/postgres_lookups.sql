{# Postgres's side of the macros in tidemark_lookups.sql. Replacing a table drops the views
   on it, so a contract's view of days would be gone during each run, and after a failed one. #}

{# The hook and the insert share a transaction. #}
{% macro postgres__tidemark_refill_options() %}
    {{ return({
        'materialized': 'incremental',
        'incremental_strategy': 'append',
        'on_schema_change': 'fail',
        'pre_hook': '{% if is_incremental() %}delete from {{ this }}{% endif %}'
    } if tidemark_can_decide_build() else {}) }}
{% endmacro %}

{# An empty column whose name stands for the names and types of the others. An insert would
   convert values to the old types, so the table is replaced when that name changes. #}
{% macro postgres__tidemark_refill_mark(columns) %}
    {% set layout = (columns | map(attribute='column') | list) + (columns | map(attribute='type') | list) %}
    {% set mark = '_layout_' ~ local_md5(layout | join(' '))[:12] %}
    {% if is_incremental() %}
        {% for name in tidemark_own_columns() if name.startswith('_layout_') and name != mark %}
            {% do tidemark_rebuild_changed_model() %}
        {% endfor %}
    {% endif %}
    {{ return(tidemark_build_note(tidemark_decided_build()) ~ 'cast(null as boolean) as ' ~ mark ~ ',\n        ') }}
{% endmacro %}
