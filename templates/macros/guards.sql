{# Checks that stop a run before it loses rows or hits a warehouse's limit. #}

{# A cutoff never moves back, so one that tidemark_now set in the future would
   make every real run skip the rows that arrive until then. #}
{% macro tidemark_guard_cutoff(cutoff) %}
    {% if var('tidemark_now', none) is none and cutoff > tidemark_now() + 60000000 %}
        {% do tidemark_stop(
            'The last cutoff of ' ~ model.name ~ ', ' ~ tidemark_iso_time(cutoff)
            ~ ' UTC, is in the future. Rebuild it: dbt run --full-refresh'
            ~ ' --select ' ~ model.name ~ '+'
        ) %}
    {% endif %}
{% endmacro %}

{% macro tidemark_guard_history(first_day, expired) %}
    {% if first_day <= expired and load_relation(this) is not none
        and not tidemark_flag_var('tidemark_allow_history_loss') %}
        {% set sql -%}
            select count(_checksum) as row_count
            from {{ this }}
            where {{ tidemark_between('_arrival_date', first_day, expired) }}
        {%- endset %}
        {% set rows = tidemark_query('expired rows', sql) %}
        {% if (rows[0][0] | int) > 0 %}
            {% do tidemark_stop(
                'This run would lose history: ' ~ model.name ~ ' holds '
                ~ rows[0][0] ~ ' rows that arrived by '
                ~ tidemark_iso_date(expired) ~ ', which the source no longer'
                ~ ' keeps (source.retention). To go ahead, add'
                ~ ' --vars "{tidemark_allow_history_loss: true}".'
            ) %}
        {% endif %}
    {% endif %}
{% endmacro %}

{# An intake that was dropped is built again with nothing to check its history
   against. The ledger still knows it, and the models still show it. #}
{% macro tidemark_guard_rebuilt_intake(intake, state) %}
    {% if state.unchecked_to >= tidemark_earliest_day()
        and not tidemark_flag_var('tidemark_allow_history_loss') %}
        {% set ours = tidemark_state(this) %}
        {% if ours is not none and ours.intake.build != state.build %}
            {% set sql -%}
                select coalesce(sum(row_count), 0) as row_count
                from {{ this }}
                where _arrival_date <= {{ tidemark_date(state.unchecked_to) }}
            {%- endset %}
            {% set rows = tidemark_query('expired rows', sql) %}
            {% if (rows[0][0] | int) > 0 %}
                {% do tidemark_stop(
                    'This run would lose history: ' ~ intake.identifier ~ ' was built'
                    ~ ' again without ' ~ rows[0][0] ~ ' rows that arrived by '
                    ~ tidemark_iso_date(state.unchecked_to) ~ ', which the source no'
                    ~ ' longer keeps (source.retention). Restore that table or, to go'
                    ~ ' ahead, add --vars "{tidemark_allow_history_loss: true}".'
                ) %}
            {% endif %}
        {% endif %}
    {% endif %}
{% endmacro %}

{% macro tidemark_guard_partitions(relation, arrival_date, condition, days) %}
    {% set limit = tidemark_partition_limit() %}
    {% if limit is not none and days >= limit - 2 and tidemark_is_building() %}
        {% set sql -%}
            select distinct {{ tidemark_day_number(arrival_date) }} as day_number
            from {{ relation }}
            where {{ condition }}
            order by 1
        {%- endset %}
        {% set rows = tidemark_query('arrival dates', sql) %}
        {% if (rows | length) >= limit %}
            {% do tidemark_stop(
                model.name ~ ' would write ' ~ (rows | length) ~ ' dates, and one'
                ~ ' statement may write fewer than ' ~ limit ~ '. Build it in'
                ~ ' steps, the intake too: run first with --vars "{tidemark_now: '
                ~ tidemark_iso_date(rows[limit - 4][0] | int) ~ 'T00:00:00Z}",'
                ~ ' adding --full-refresh if the intake is past that time, and'
                ~ ' then as usual.'
            ) %}
        {% endif %}
    {% endif %}
{% endmacro %}

{# Stops if a table has lost arrival dates, as it does where partitions expire.
   Otherwise a model would take what is left of a day for all of it. #}
{% macro tidemark_guard_dates_kept(table, dates, intake) %}
    {% if dates and tidemark_is_building() %}
        {% set sql -%}
            select count(distinct _arrival_date) as date_count
            from {{ table.render() }}
            where {{ tidemark_among('_arrival_date', dates) }}
        {%- endset %}
        {% set rows = tidemark_query('dates kept', sql) %}
        {% if (rows[0][0] | int) < (dates | length) %}
            {% do tidemark_stop(
                table.identifier ~ ' has lost arrival dates that its ledger counts,'
                ~ ' from ' ~ tidemark_iso_date(dates[0]) ~ ' on. Make sure that its'
                ~ ' partitions do not expire, and restore it, or rebuild it from the'
                ~ ' source: dbt run --full-refresh --select ' ~ intake.identifier ~ '+'
            ) %}
        {% endif %}
    {% endif %}
{% endmacro %}
