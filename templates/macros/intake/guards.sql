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

{# The dates on which the intake's rows are not those that the ledger counts. `lost` has
   those that the ledger knows, `counted` its rows on each up to `cutoff`, and `is_short` says that it must count all again.

   It compares two totals first, which is free on BigQuery and Snowflake, and only if
   they differ goes through the dates. #}
{% macro tidemark_miscounted_dates(intake, state, ledger) %}
    {% if ledger is none or ledger.state.intake.runs[-1] not in state.runs or not tidemark_is_building() %}
        {{ return({'lost': [], 'is_short': false}) }}
    {% endif %}
    {% set unknown_from = tidemark_rewritten_since(state, ledger.state.intake.read) %}
    {% set known = '_arrival_date < ' ~ tidemark_date(unknown_from) %}
    {% set is_behind = unknown_from < tidemark_never() %}
    {% set counts_all = not tidemark_must_migrate(ledger.state.intake, 'ledger') %}
    {% set sql -%}
        select
            (select count(*) from {{ intake.render() }})
            {%- if is_behind %}
            - (select count(*) from {{ intake.render() }} where _arrival_date >= {{ tidemark_date(unknown_from) }})
            {%- endif %}
            - (select coalesce(sum(stored_rows), 0) from {{ ledger.table.render() }}{{ ' where ' ~ known if is_behind else '' }}) as surplus
    {%- endset %}
    {% set is_equal = counts_all and (tidemark_query('intake size', sql)[0][0] | int) == 0 %}
    {% set dates = [] if is_equal else tidemark_differing_counts(intake, state, ledger.table, known, counts_all) %}
    {% set lost = dates | selectattr('counted') | list %}
    {{ return({
        'lost': lost | map(attribute='day') | list, 'counted': lost | map(attribute='counted') | list,
        'cutoff': ledger.state.intake.cutoff, 'is_short': (dates | length) > 0
    }) }}
{% endmacro %}

{# The dates on which an intake has another number of the source's rows than its ledger, or with
   counts_all of any rows. #}
{% macro tidemark_differing_counts(intake, state, ledger, condition, counts_all=false) %}
    {% set sql -%}
        select {{ tidemark_day_number('_arrival_date') }} as day_number, sum(counted) as counted, sum(held) as held
        from (
            select
                _arrival_date,
                sum(case when {{ tidemark_is_source_row() }} then {{ 'coalesce(_row_count, 1)' if state.no_copy else '1' }} else 0 end) as held,
                0 as counted,
                count(*) as surplus
            from {{ intake.render() }}
            where {{ condition }}
            group by _arrival_date
            union all
            select _arrival_date, 0 as held, row_count as counted, {{ '-stored_rows' if counts_all else '0' }} as surplus
            from {{ ledger.render() }}
            where {{ condition }}
        ) as both_sides
        group by _arrival_date
        having sum(both_sides.held) != sum(both_sides.counted){{ ' or sum(surplus) != 0' if counts_all else '' }}
        order by 1
    {%- endset %}
    {% set dates = [] %}
    {% for row in tidemark_query('intake dates', sql) %}
        {% do dates.append({'day': row[0] | int, 'counted': row[1] | int, 'gone': (row[1] | int) - (row[2] | int)}) %}
    {% endfor %}
    {{ return(dates) }}
{% endmacro %}

{# Stops unless the run was asked to read the intake's lost dates back from a source that still has them.
   Copies of a lost row would count again, and its day would shrink. A source may have pruned a part of its first date. #}
{% macro tidemark_guard_lost_rows(feed, dates, clock, miscounted) %}
    {% set lost = miscounted.lost %}
    {% if lost and not tidemark_flag_var('tidemark_allow_history_loss') %}
        {% set sql = 'select count(*) as row_count from ' ~ tidemark_input(feed, tidemark_arrived_on(feed, lost[0], lost[0]))
            ~ ' where _arrived_at <= ' ~ tidemark_time(miscounted.cutoff) %}
        {% set is_gone = lost[0] <= clock.expired or not (
            tidemark_source_has_row(feed, tidemark_earliest_day(), lost[0] - 1)
            or (tidemark_query('rows of a lost date', sql)[0][0] | int) >= miscounted.counted[0]
        ) %}
        {% set unread = lost | select('lt', dates.first_followed) | list %}
        {% do tidemark_stop_for_lost_rows(feed.contract, lost if is_gone else unread, is_gone) if is_gone or unread else none %}
    {% endif %}
{% endmacro %}

{% macro tidemark_stop_for_lost_rows(contract, days, is_gone) %}
    {% set command = 'dbt run --select ' ~ contract.intake ~ '+ --vars ' %}
    {% do tidemark_stop(
        contract.intake ~ ' has lost arrival dates or rows that its ledger counts, or gained some, on '
        ~ tidemark_describe_days(days) ~ '. Make sure that its partitions do not expire, and restore it. Or'
        ~ (' read those dates again: ' ~ command ~ '"{tidemark_reread_days: 99999}"' if not is_gone
            else ' judge what is left again, without them: ' ~ command ~ '"{tidemark_allow_history_loss: true}"')
    ) %}
{% endmacro %}

{# The ledger's own check of the intake's runs since it last counted: no rows may have gone
   before the first date that their plans named. An intake that was dropped had no earlier
   table to judge its plan by, so it must still begin where the ledger's counts do, and with all
   rows of that date unless a loader merges into the source. #}
{% macro tidemark_guard_planned(intake, state, counted, ranges, is_merged) %}
    {% if not tidemark_is_building() or tidemark_flag_var('tidemark_allow_history_loss') %}
        {{ return('') }}
    {% elif state.build != counted.build and state.origin != counted.origin %}
        {% set sql = 'select ' ~ tidemark_day_number('min(_arrival_date)') ~ ' as day_number\nfrom ' ~ intake.render() ~ '\nwhere _checksum is not null' %}
        {% set first = (tidemark_query('first date', sql)[0] | reject('none') | map('int') | list + [tidemark_never()])[0] %}
        {% set pruned = first - (1 if is_merged else 0) if state.floor == tidemark_earliest_day() else state.expired %}
        {% set named = [[pruned, state.expired, counted.expired] | max, state.unchecked_to] | min + 1 %}
    {% elif state.build == counted.build and (counted.runs[-1] in state.runs or state.read - counted.read > 30) %}
        {% set named = tidemark_rewritten_since({'starts': state.removals}, counted.read) %}
    {% else %}
        {{ return('') }}
    {% endif %}
    {% set unnamed = tidemark_clamped(ranges, tidemark_earliest_day(), [named, tidemark_never()] | min - 1) %}
    {% set dates = tidemark_differing_counts(intake, state, this, tidemark_within('_arrival_date', unnamed)) if unnamed else [] %}
    {% set dates = dates | selectattr('gone', 'gt', 0) | list %}
    {% if dates %}
        {% do tidemark_stop(
            'This run would lose history: ' ~ tidemark_model_name(intake) ~ ' was written without ' ~ (dates | map(attribute='gone') | sum)
            ~ ' rows that its ledger counts, on ' ~ tidemark_describe_days(dates | map(attribute='day') | list)
            ~ ' of arrivals. The source may no longer keep them (source.retention). Restore that table or, to go'
            ~ ' ahead, add --vars "{tidemark_allow_history_loss: true}".'
        ) %}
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
{% macro tidemark_guard_dates_kept(table, dates) %}
    {% if dates and tidemark_is_building() %}
        {% set sql -%}
            select count(distinct _arrival_date) as date_count
            from {{ table.render() }}
            where {{ tidemark_among('_arrival_date', dates) }}
        {%- endset %}
        {% set rows = tidemark_query('dates kept', sql) %}
        {% if (rows[0][0] | int) < (dates | length) %}
            {% do tidemark_stop(
                tidemark_model_name(table) ~ ' has lost arrival dates that its ledger counts,'
                ~ ' from ' ~ tidemark_iso_date(dates[0]) ~ ' on. Make sure that its'
                ~ ' partitions do not expire, and restore it, or rebuild it:'
                ~ ' dbt run --full-refresh --select ' ~ tidemark_model_name(table) ~ '+'
            ) %}
        {% endif %}
    {% endif %}
{% endmacro %}
