{# How the other macros talk to dbt and to the warehouse. #}

{% macro tidemark_check_warehouse() %}
    {% set supported = << warehouses >> %}
    {% if target.type not in supported %}
        {% do exceptions.raise_compiler_error(
            'These files were generated for ' ~ (supported | join(', '))
            ~ ', and this target is ' ~ target.type ~ '. List the warehouse in'
            ~ ' tidemark.yml and run `tidemark generate`, which says whether'
            ~ ' it is supported.'
        ) %}
    {% endif %}
<% if databricks %>
    {# Older runtimes delete first and then insert from a view, which by then
       cannot see the rows that a model keeps of its own table. #}
    {% if target.type == 'databricks' and tidemark_is_building()
        and not adapter.has_dbr_capability('replace_on') %}
        {% do tidemark_stop('These models need Databricks Runtime 17.1 or later.') %}
    {% endif %}
<% endif %>
{% endmacro %}

{# The choice for this warehouse, or none. #}
{% macro tidemark_by_warehouse(choices) %}
    {% do tidemark_check_warehouse() %}
    {% if target.type in choices %}
        {{ return(choices[target.type]) }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}

{# The strategy that replaces whole days. Snowflake's insert_overwrite replaces
   the whole table, and so can that of Databricks. #}
{% macro tidemark_strategy() %}
    {{ return(tidemark_by_warehouse({
        << strategies >>
    })) }}
{% endmacro %}

{% macro tidemark_unique_key(column) %}
    {% if tidemark_strategy() == 'delete+insert' %}
        {{ return(column) }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}

{# Rows of text and integers, to be read by position: drivers disagree on
   everything else. #}
{% macro tidemark_query(name, sql) %}
    {% set result = run_query('-- tidemark query: ' ~ name ~ '\n' ~ sql) %}
    {{ return(result.rows) }}
{% endmacro %}

{# False while dbt only compiles or writes docs. #}
{% macro tidemark_is_building() %}
    {{ return(execute and flags.WHICH in ['run', 'build', 'retry']) }}
{% endmacro %}

{# Fails a build, and lets `dbt compile` through. #}
{% macro tidemark_stop(message) %}
    {% if tidemark_is_building() %}
        {% do exceptions.raise_compiler_error(message) %}
    {% endif %}
{% endmacro %}

{% macro tidemark_stop_for_refresh(name) %}
    {% if flags.FULL_REFRESH and name == model.name %}
        {% do tidemark_stop(
            name ~ ' needs a full refresh, which its config full_refresh: false'
            ~ ' prevents. Lift that for one run.'
        ) %}
    {% endif %}
    {% do tidemark_stop(
        name ~ ' was built from another definition, and must not mix the'
        ~ ' two. Rebuild it: dbt run --full-refresh --select ' ~ name ~ '+'
    ) %}
{% endmacro %}
