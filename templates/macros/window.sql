{# What tests need to know of the last run, taken from the ledger because a
   test's own run starts later.

   first_day   the first recent day
   floor       the first arrival date that was read
   readable    the first arrival date that can be compared with the source
   held_from   the date of the hold, or never #}
{% macro tidemark_window(ledger, days=0) %}
    {% set state = tidemark_state(ledger) %}
    {% if state is none %}
        {{ return({
            'cutoff': 0,
            'cutoff_day': 0,
            'first_day': tidemark_never(),
            'floor': tidemark_never(),
            'readable': tidemark_never(),
            'held_from': tidemark_never()
        }) }}
    {% endif %}
    {{ return({
        'cutoff': state.intake.cutoff,
        'cutoff_day': state.intake.cutoff_day,
        'first_day': state.intake.cutoff_day - days,
        'floor': state.intake.floor,
        'readable': [state.intake.floor, state.intake.expired + 1] | max,
        'held_from': tidemark_held_from(ledger)
    }) }}
{% endmacro %}

{% macro tidemark_held_from(ledger) %}
    {% set sql -%}
        select {{ tidemark_day_number('max(held_from)') }} as day_number
        from {{ ledger.render() }}
    {%- endset %}
    {% set rows = tidemark_query('held from', sql) %}
    {% if rows[0][0] is none %}
        {{ return(tidemark_never()) }}
    {% endif %}
    {{ return(rows[0][0] | int) }}
{% endmacro %}

{# The arrival dates from a day on, without the row that holds the state. #}
{% macro tidemark_arrivals_from(day) -%}
    {{ tidemark_between('_arrival_date', day, tidemark_never() - 1) }}
{%- endmacro %}

{# The command that reads the source again from some days before a date, with
   one day to spare for whoever runs it tomorrow. A total to date can differ
   because of any earlier day, so it rereads from the window's first. #}
{% macro tidemark_repair(intake, window, date, days_before=0, rebuild=false, to_date=false) -%}
    {% set cause = tidemark_date(window.first_day) if to_date else date -%}
    'To repair: dbt run --select {{ intake }}+ --vars "{tidemark_reread_days: '
    || {{ tidemark_cast(
        'greatest(' ~ (window.cutoff_day + days_before + 1)
        ~ ' - ' ~ tidemark_day_number(cause) ~ ', 1)',
        'string'
    ) }}
    {%- if rebuild %}
    || ', tidemark_rebuild_from: ' || {{ tidemark_date_text(date) }}
    || ', tidemark_rebuild_to: ' || {{ tidemark_date_text(date) }}
    {%- endif %}
    || '}"'
{%- endmacro %}

{# dbt prints only how many rows a test returned. As an on-run-end hook, this
   runs tidemark's failing tests again and prints what they say. #}
{% macro tidemark_explain(results) %}
    {% for result in results %}
        {% if result.node.resource_type == 'test'
            and result.status in ['fail', 'warn']
            and 'tidemark' in result.node.tags %}
            {% set sql = 'select message from (\n' ~ result.node.compiled_code
                ~ '\n) as failures order by 1 limit 20' %}
            {% for row in tidemark_query('explain', sql) %}
                {% do log(result.node.name ~ ': ' ~ row[0], info=true) %}
            {% endfor %}
        {% endif %}
    {% endfor %}
    {{ return('') }}
{% endmacro %}
