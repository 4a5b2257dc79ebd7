{# How the other macros run queries, log and stop. #}

{# Runs a query. It should return only text and integers, to be read by
   position, because drivers disagree on other types and on the case of names. #}
{% macro tidemark_query(name, sql) %}
    {% set result = run_query('-- tidemark query: ' ~ name ~ '\n' ~ sql) %}
    {{ return(result.rows) }}
{% endmacro %}

{# False while dbt only compiles or writes docs. #}
{% macro tidemark_is_building() %}
    {{ return(execute and flags.WHICH in ['run', 'build', 'retry']) }}
{% endmacro %}

{% macro tidemark_log(message) %}
    {% if tidemark_is_building() %}
        {% do log(model.name ~ ': ' ~ message, info=true) %}
    {% endif %}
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

{# A model of this project as dbt's graph has it, or none while dbt parses. #}
{% macro tidemark_node(name) %}
    {{ return(graph.nodes.get('model.' ~ model.package_name ~ '.' ~ name) if execute else none) }}
{% endmacro %}

{% macro tidemark_refuse_unit_test() %}
    {% if model.resource_type == 'unit_test' %}
        {% do exceptions.raise_compiler_error(
            'A dbt unit test cannot run this model, because the model asks stored tables'
            ~ ' what to recompute, and a unit test has none. Write the rows and the'
            ~ ' expected totals as a scenario, and run `tidemark verify`.'
        ) %}
    {% endif %}
{% endmacro %}
