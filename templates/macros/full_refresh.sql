{# dbt's own macro of this name, with one addition: a model of tidemark's can decide
   while it compiles that its table must be replaced, or must not be. Every other
   model gets dbt's usual answer. #}
{% macro should_full_refresh() %}
    {% set decided = tidemark_decided_build() %}
    {% if decided is not none %}
        {{ return(decided == 'replace') }}
    {% endif %}
    {% set configured = config.get('full_refresh') %}
    {{ return(flags.FULL_REFRESH if configured is none else configured) }}
{% endmacro %}
