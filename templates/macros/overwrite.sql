{# dbt writes an incremental model to a temporary table, to learn which dates it replaces.
   BigQuery bills for reading that table again, which is a third of a run. An ordinary run
   knows its dates beforehand, and by naming them becomes one statement. #}

{# Names the days that this model replaces, or none to leave that to dbt. It gives a
   comment for the compiled SQL. A named day is emptied even if the model has no rows for
   it, and rows of any other day would be added to the stored ones.

   columns are those of the model. If the table has others, dbt takes its usual way. #}
{% macro tidemark_overwrite(days, columns) %}
    {% set named = days if days and (days | length) <= 100 and is_incremental() else none %}
    {% if execute %}
        {% do adapter.dispatch('tidemark_overwrite')(named, columns) %}
    {% endif %}
    {{ return('/* tidemark overwrites ' ~ (tidemark_iso_dates(named) | join(' ')) ~ ' */\n' if named else '') }}
{% endmacro %}

{% macro default__tidemark_overwrite(days, columns) %}
{% endmacro %}

{# The arrival dates from one day to a cutoff's, and the date of the state. The day after the
   cutoff's is for an overlapping run that has got further, and for a clock that was set back. #}
{% macro tidemark_dates_up_to(first_day, cutoff_day) %}
    {% if cutoff_day - first_day > 100 %}
        {{ return(none) }}
    {% endif %}
    {{ return((range(first_day, cutoff_day + 2) | list) + [tidemark_never()]) }}
{% endmacro %}
