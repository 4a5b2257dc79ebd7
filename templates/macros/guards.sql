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

{# How many rows of the source this model's table holds on a range of arrival dates. #}
{% macro tidemark_stored_rows(first_day, last_day=none) %}
    {% if load_relation(this) is none %}
        {{ return(0) }}
    {% endif %}
    {% set sql -%}
        select coalesce(sum({{ tidemark_stored_weight() }}), 0) as row_count
        from {{ this }}
        where _checksum is not null and {{ tidemark_between('_arrival_date', first_day, tidemark_never() - 1 if last_day is none else last_day) }}
    {%- endset %}
    {{ return(tidemark_query('stored rows', sql)[0][0] | int) }}
{% endmacro %}

{# A run that replaces expired dates would lose the rows that the source no longer has. #}
{% macro tidemark_guard_history(first_day, expired) %}
    {% set at_risk = first_day <= expired and not tidemark_flag_var('tidemark_allow_history_loss') %}
    {% set rows = tidemark_stored_rows(first_day, expired) if at_risk else 0 %}
    {% if rows > 0 %}
        {% do tidemark_stop(
            'This run would lose history: ' ~ model.name ~ ' holds ' ~ rows ~ ' rows that arrived by '
            ~ tidemark_iso_date(expired) ~ ', which the source no longer keeps (source.retention).'
            ~ ' To go ahead, add --vars "{tidemark_allow_history_loss: true}".'
        ) %}
    {% endif %}
{% endmacro %}

{# A source that is being reloaded is empty for a while. A run would then drop the
   rows of the dates that it replaces, and move its cutoff past them. Where the search
   needs a filter it tries recent dates first, because BigQuery bills all that it names. #}
{% macro tidemark_guard_emptied_source(feed, clock) %}
    {% if not tidemark_is_building() or load_relation(this) is none or tidemark_flag_var('tidemark_allow_history_loss') %}
        {{ return('') }}
    {% endif %}
    {% set first_day = clock.expired + 1 %}
    {% set is_unfiltered = not feed.contract.retention and tidemark_can_count(feed.relation) %}
    {% for day in ([none] if is_unfiltered else [[clock.day - 1, first_day] | max, first_day]) %}
        {% set sql -%}
            select 1 as found
            {%- if day is none %}
            from {{ feed.relation.render() }}
            {%- else %}
            from {{ feed.name }}
            where {{ tidemark_arrived_on(feed, day, tidemark_never() - 1) }}
            {%- endif %}
            limit 1
        {%- endset %}
        {% if tidemark_query('any source row', sql) %}
            {{ return('') }}
        {% endif %}
    {% endfor %}
    {% set rows = tidemark_stored_rows(first_day) %}
    {% if rows > 0 %}
        {% do tidemark_stop(
            feed.relation.identifier ~ ' is empty, and ' ~ model.name ~ ' holds ' ~ rows ~ ' rows that it should'
            ~ ' still have. Run again when they are back. If they were erased on purpose, add'
            ~ ' --vars "{tidemark_allow_history_loss: true, tidemark_reread_days: 99999}".'
        ) %}
    {% endif %}
{% endmacro %}

{# A warehouse would compare a column of another type with times and either fail with
   an error of its own, or, for a date, silently skip rows. #}
{% macro tidemark_guard_arrival_column(feed) %}
    {% set contract = feed.contract %}
    {% set name = (contract.arrival or '').strip('"`') %}
    {% set is_checked = name and not name.startswith('_PARTITION') and tidemark_is_building() %}
    {% set types = {} %}
    {% for column in (adapter.get_columns_in_relation(feed.relation) if is_checked else []) %}
        {% do types.update({column.name | lower: column.dtype | lower}) %}
    {% endfor %}
    {% set type = types.get(name | lower) %}
    {% if types and type is none %}
        {% do tidemark_stop(
            feed.relation.identifier ~ ' has no column ' ~ name ~ '. Set time.arrival to the column of when a'
            ~ ' row was loaded or, if it has none, remove that key and set time.recheck.'
        ) %}
    {% endif %}
    {% for form, pattern, setting in [
        ('timestamp', '(timestamp|datetime).*', name),
        ('date', 'date', '{column: ' ~ name ~ ', type: date}'),
        ('epoch', '(u?(tiny|small|big|huge)?int(eger|[0-9]+)?|long|(big)?(num|dec)[a-z]*|float.*|double.*|real)([(].*)?',
            '{column: ' ~ name ~ ', epoch: seconds}, or the unit that it counts'),
        ('text', 'string|text|n?(var)?char.*', '{column: ' ~ name ~ ', stored_as: text}, with epoch if it counts from 1970')
    ] if type and form != contract.arrival_as.replace('date_text', 'text') and modules.re.fullmatch(pattern, type) %}
        {% do tidemark_stop(
            'The arrival column ' ~ name ~ ' of ' ~ feed.relation.identifier ~ ' has the type ' ~ type
            ~ '. In the contract, set time.arrival to ' ~ setting ~ '.'
        ) %}
    {% endfor %}
{% endmacro %}

{# Stops if the intake's rows, on the dates that this run keeps, are not those that the
   ledger counts. Copies of a lost row would count again, and its day would shrink.

   It compares two totals first, which is free on BigQuery and Snowflake, and only if
   they differ goes through the dates. A ledger row with no count stands for one marker
   or state row. The result says whether the ledger is what has lost dates. #}
{% macro tidemark_guard_lost_rows(contract, intake, state, ledger, kept='true') %}
    {% if ledger is none or ledger.state.intake.runs[-1] not in state.runs or not tidemark_is_building() %}
        {{ return(false) }}
    {% endif %}
    {% set unknown_from = tidemark_rewritten_since(state, ledger.state.intake.read) %}
    {% set known = '_arrival_date < ' ~ tidemark_date(unknown_from) %}
    {% set is_behind = unknown_from < tidemark_never() %}
    {% set folded = ' + coalesce(sum(_row_count - 1), 0)' if state.get('no_copy') else '' %}
    {% set sql -%}
        select
            (select count(*){{ folded }} from {{ intake.render() }})
            {%- if is_behind %}
            - (select count(*){{ folded }} from {{ intake.render() }} where _arrival_date >= {{ tidemark_date(unknown_from) }})
            {%- endif %}
            - (
                select coalesce(sum(greatest(row_count, 1)), 0)
                from {{ ledger.table.render() }}
                {%- if is_behind %}
                where {{ known }}
                {%- endif %}
            ) as surplus
    {%- endset %}
    {% if (tidemark_query('intake size', sql)[0][0] | int) == 0 %}
        {{ return(false) }}
    {% endif %}

    {% set sql -%}
        select {{ tidemark_day_number('_arrival_date') }} as day_number, sum(counted) as counted
        from (
            select _arrival_date, count(_checksum){{ folded }} as held, 0 as counted
            from {{ intake.render() }}
            where {{ known }} and {{ kept }}
            group by _arrival_date
            union all
            select _arrival_date, 0 as held, row_count as counted
            from {{ ledger.table.render() }}
            where {{ known }} and {{ kept }}
        ) as both_sides
        group by _arrival_date
        having sum(held) != sum(counted)
        order by 1
    {%- endset %}
    {% set differing = tidemark_query('intake dates', sql) %}
    {% set days = [] %}
    {% for row in differing if (row[1] | int) > 0 %}
        {% do days.append(row[0] | int) %}
    {% endfor %}
    {% if days %}
        {% set select = ' --select ' ~ contract.intake ~ '+' %}
        {% do tidemark_stop(
            intake.identifier ~ ' has lost arrival dates or rows that its ledger counts, or gained some, on '
            ~ tidemark_describe_days(days) ~ '. Make sure that its partitions do not expire, and restore it.'
            ~ (' Or read those dates again: dbt run' ~ select ~ ' --vars "{tidemark_reread_days: 99999}".'
                if days[0] > state.expired else '')
            ~ ' If you erased those rows on purpose, accept that: dbt run --full-refresh' ~ select
            ~ ' --exclude ' ~ contract.intake
        ) %}
    {% endif %}
    {{ return((differing | length) > 0) }}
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
            {% set rows = tidemark_query('stored rows', sql) %}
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
                table.identifier ~ ' has lost arrival dates that its ledger counts,'
                ~ ' from ' ~ tidemark_iso_date(dates[0]) ~ ' on. Make sure that its'
                ~ ' partitions do not expire, and restore it, or rebuild it:'
                ~ ' dbt run --full-refresh --select ' ~ table.identifier ~ '+'
            ) %}
        {% endif %}
    {% endif %}
{% endmacro %}
