{# The macros of format 1 that today's files no longer use, as they were released.
   This file is here because some of the project's own files call them, as models
   ejected from that release do. It goes when they no longer do. #}

{# Fixes the cutoff and decides which arrival dates the intake replaces.
   safety and retention are in seconds; recheck and keep_for in days. lags says
   that the source is a model, which is only as fresh as its last build. #}
{% macro tidemark_plan_read(
    events, definition, safety,
    retention=none, recheck=none, checksum=none, keep_for=none, mutable=false,
    lags=false
) %}
    {% if not execute or flags.EMPTY %}
        {% if execute and retention is not none and not is_incremental() %}
            {% set clock = tidemark_clock(events, none, safety, retention) %}
            {% do tidemark_guard_history(tidemark_dawn(), clock.expired) %}
        {% endif %}
        {{ return({
            'arrived': tidemark_arrived_between(events, 0, 0),
            'first_day': tidemark_dawn(),
            'kept': 'false',
            'expiring': 'false',
            'raw_from': tidemark_date(tidemark_dawn()),
            'markers': tidemark_markers(none, none, none)
        }) }}
    {% endif %}

    {% set last = namespace(state=none) %}
    {% if is_incremental() %}
        {% set stored = tidemark_state(this) %}
        {% if stored is none %}
        {% elif stored.definition != definition %}
            {% do tidemark_stop_for_refresh(model.name) %}
        {% else %}
            {% set last.state = stored.intake %}
        {% endif %}
    {% endif %}
    {% set before = last.state %}
    {% set clock = tidemark_clock(events, before, safety, retention) %}

    {% set next = namespace(
        build=invocation_id,
        read=1,
        runs=[],
        starts=[],
        unchecked_to=clock.expired,
        adds_after=none,
        floor=tidemark_dawn(),
        first_day=tidemark_dawn(),
        raw_from=tidemark_dawn(),
        raw_was_from=tidemark_dawn()
    ) %}
    {% set recent = tidemark_days_var('tidemark_recent_days') %}
    {% if before is none %}
        {% if recent is not none %}
            {% set next.floor = [clock.day - recent, next.floor] | max %}
        {% endif %}
        {% set next.first_day = next.floor %}
        {% if tidemark_flag_var('tidemark_allow_history_loss') %}
            {% set next.unchecked_to = tidemark_dawn() - 1 %}
        {% endif %}
    {% else %}
        {% set next.build = before.build %}
        {% set next.read = before.read + 1 %}
        {% set next.runs = before.runs[-30:] %}
        {% set next.starts = before.starts %}
        {% set next.unchecked_to = before.unchecked_to %}
        {% set next.raw_was_from = before.raw_from %}
        {% if recent is not none or before.floor == tidemark_dawn() %}
            {% set next.floor = before.floor %}
            {% set reached = tidemark_reached(before) %}
            {% if not mutable %}
                {% set next.first_day = tidemark_resume_day(
                    events, before, reached.day, clock, recheck, checksum
                ) %}
            {% elif tidemark_days_var('tidemark_reread_days') is none %}
                {% set next.first_day = reached.day %}
                {% set next.adds_after = reached.time %}
            {% else %}
                {% set next.first_day = before.floor %}
            {% endif %}
        {% endif %}
    {% endif %}
    {% if keep_for is not none %}
        {% set next.raw_from = clock.day - keep_for %}
    {% endif %}
    {% if before is none %}
        {% do tidemark_guard_history(tidemark_dawn(), clock.expired) %}
    {% else %}
        {% do tidemark_guard_history(next.first_day, clock.expired) %}
        {% if before.cutoff_day <= clock.expired %}
            {% do log(
                model.name ~ ' last ran longer ago than source.retention. Rows that'
                ~ ' arrived by ' ~ tidemark_iso_date(clock.expired)
                ~ ' may have expired unread.', info=true
            ) %}
        {% endif %}
    {% endif %}

    {# A mutable source has lost the versions that the intake holds, so they
       all stay unless everything is read again. #}
    {% set read = namespace(
        arrived=tidemark_arrived(events, next.first_day, clock.cutoff),
        replaced_from=next.first_day
    ) %}
    {% if next.adds_after is not none %}
        {% set read.arrived = tidemark_arrived_between(
            events, next.adds_after + 1, clock.cutoff + 1
        ) %}
        {% set read.replaced_from = tidemark_never() %}
    {% endif %}
    {% do tidemark_guard_partitions(
        events.name, events.arrival_date, read.arrived, clock.day - next.first_day
    ) %}

    {% set started = tidemark_time_of(run_started_at.isoformat()) %}
    {% set state = tojson({
        'build': next.build,
        'read': next.read,
        'runs': next.runs + [invocation_id[:8]],
        'cutoff': clock.cutoff,
        'cutoff_day': clock.day,
        'may_lag': lags or clock.cutoff > started - safety * 1000000,
        'floor': next.floor,
        'expired': clock.expired,
        'unchecked_to': next.unchecked_to,
        'raw_from': next.raw_from,
        'starts': tidemark_add_start(next.starts, next.read, next.first_day)
    }) %}
    {{ return({
        'arrived': read.arrived,
        'first_day': next.first_day,
        'kept': '_arrival_date < ' ~ tidemark_date(read.replaced_from),
        'expiring': tidemark_between(
            '_arrival_date',
            next.raw_was_from,
            ([next.raw_from, read.replaced_from] | min) - 1
        ),
        'raw_from': tidemark_date(next.raw_from),
        'markers': tidemark_markers(read.replaced_from, state, definition)
    }) }}
{% endmacro %}

{# The cutoff, its date, and the last expired date. The warehouse works the
   dates out, so that they agree with those of the rows. #}
{% macro tidemark_clock(events, before, safety, retention) %}
    {% set clock = namespace(cutoff=tidemark_now() - safety * 1000000, kept=0) %}
    {% if before is not none %}
        {% do tidemark_guard_cutoff(before.cutoff) %}
        {% set clock.cutoff = [clock.cutoff, before.cutoff] | max %}
    {% endif %}
    {% if retention is not none %}
        {% set clock.kept = (retention - safety) * 1000000 %}
    {% endif %}
    {% set sql -%}
        select
            {%- for time in [clock.cutoff, clock.cutoff - clock.kept] %}
            {{ tidemark_day_number(
                tidemark_local_date(tidemark_time(time), events.zone)
            ) }} as day_{{ loop.index }}{% if not loop.last %},{% endif %}
            {%- endfor %}
    {%- endset %}
    {% set rows = tidemark_query('clock', sql) %}
    {% set expired = namespace(day=tidemark_dawn() - 1) %}
    {% if retention is not none %}
        {% set expired.day = rows[0][1] | int %}
    {% endif %}
    {{ return({
        'cutoff': clock.cutoff, 'day': rows[0][0] | int, 'expired': expired.day
    }) }}
{% endmacro %}

{# How far the last run is known to have read: to its cutoff or, if the source
   may have been short of that, to the latest row that it gave. The search
   widens in steps, since that row is nearly always on the last date. #}
{% macro tidemark_reached(before) %}
    {% if not before.may_lag %}
        {{ return({'day': before.cutoff_day, 'time': before.cutoff}) }}
    {% endif %}
    {% for days in [0, 2, 30, before.cutoff_day - before.floor] %}
        {% set sql -%}
            select
                {{ tidemark_day_number('max(_arrival_date)') }} as day_number,
                {{ tidemark_cast(tidemark_micros('max(_arrived_at)'), 'string') }} as micros
            from {{ this }}
            where
                {{ tidemark_between(
                    '_arrival_date', before.cutoff_day - days, before.cutoff_day
                ) }}
                and _arrived_at is not null
            having count(*) > 0
        {%- endset %}
        {% set rows = tidemark_query('latest arrival', sql) %}
        {% if rows %}
            {{ return({'day': rows[0][0] | int, 'time': rows[0][1] | int}) }}
        {% endif %}
    {% endfor %}
    {{ return({'day': before.floor, 'time': none}) }}
{% endmacro %}

{# The date that the last run reached, or an earlier one that needs reading again. #}
{% macro tidemark_resume_day(events, before, reached, clock, recheck, checksum) %}
    {% set reread = tidemark_days_var('tidemark_reread_days') %}
    {% set oldest = [before.floor, clock.expired + 1] | max %}
    {% set resume = namespace(day=[[reached, oldest] | max, before.cutoff_day] | min) %}
    {% if reread is not none %}
        {% set wanted = [clock.day - reread, oldest] | max %}
        {% set resume.day = [resume.day, wanted] | min %}
    {% endif %}
    {% if recheck is none %}
        {{ return(resume.day) }}
    {% endif %}

    {% set first = [clock.day - recheck, oldest] | max %}
    {% if first >= resume.day %}
        {{ return(resume.day) }}
    {% endif %}
    {% set sql -%}
        select {{ tidemark_day_number('_arrival_date') }} as day_number
        from (
            select
                {{ events.arrival_date }} as _arrival_date,
                1 as side,
                {{ checksum }} as _checksum
            from {{ events.name }}
            where {{ tidemark_arrived(events, first, before.cutoff) }}
            union all
            select _arrival_date, -1 as side, _checksum
            from {{ this }}
            where
                {{ tidemark_between('_arrival_date', first, before.cutoff_day) }}
                and _checksum is not null
        ) as both_sides
        group by _arrival_date
        having
            sum(side) != 0
            or sum({{ tidemark_cast('side * _checksum', 'whole') }}) != 0
        order by 1
    {%- endset %}
    {% set rows = tidemark_query('recheck', sql) %}
    {% if rows %}
        {{ return([resume.day, rows[0][0] | int] | min) }}
    {% endif %}
    {{ return(resume.day) }}
{% endmacro %}

{# The rows before the dates being read: in this table, or none on a first
   build, where a step with the same columns stands in for it. #}
{% macro tidemark_stored_or(step) %}
    {% if is_incremental() %}
        {{ return(this) }}
    {% endif %}
    {{ return(step) }}
{% endmacro %}

{% macro tidemark_dates_before(read, days=none) %}
    {% if not is_incremental() %}
        {{ return('false') }}
    {% elif days is none %}
        {{ return(read.kept) }}
    {% endif %}
    {{ return(tidemark_between(
        '_arrival_date', read.first_day - days, read.first_day - 1
    )) }}
{% endmacro %}

{# What is needed to read a source by arrival. Durations are in seconds.
   max_offset is the furthest that the zone is ever ahead of UTC. #}
{% macro tidemark_source(
    relation, arrival, zone, max_offset,
    partition=none, partition_type='timestamp', partition_within=0
) %}
    {% if execute and relation.is_cte %}
        {% do exceptions.raise_compiler_error(
            'source.ref names an ephemeral model, which cannot be queried.'
            ~ ' Materialize it as a view.'
        ) %}
    {% endif %}
    {# render() keeps --empty and --sample from passing for missing rows. #}
    {{ return({
        'relation': relation,
        'name': relation.render(),
        'arrival': arrival,
        'is_datetime': tidemark_is_datetime(relation, arrival),
        'arrived_at': tidemark_instant(arrival),
        'arrival_date': tidemark_local_date(tidemark_instant(arrival), zone),
        'zone': zone,
        'max_offset': max_offset * 1000000,
        'partition': partition,
        'partition_is_datetime': partition is not none and tidemark_is_datetime(relation, partition),
        'partition_type': partition_type,
        'partition_within': partition_within * 1000000
    }) }}
{% endmacro %}

{# The source's rows that arrived from one time and before another. #}
{% macro tidemark_arrived_between(events, start, end) -%}
    {{ events.arrival }} >= {{ tidemark_bound(tidemark_iso_time(start), events.is_datetime) }}
    and {{ events.arrival }} < {{ tidemark_bound(tidemark_iso_time(end), events.is_datetime) }}
    {%- if events.partition is not none %}
    and {{ tidemark_partitions_between(events, start, end) }}
    {%- endif %}
{%- endmacro %}

{# Streamed rows have no partition yet. A date column may be in any zone. #}
{% macro tidemark_partitions_between(events, start, end) -%}
    {% set low = start - events.partition_within -%}
    {% set high = end + events.partition_within -%}
    ({{ events.partition }} is null or
    {%- if events.partition_type == 'date' %} {{ tidemark_between(
        events.partition, low // 86400000000 - 1, high // 86400000000 + 1
    ) }}
    {%- else %} {{ events.partition }}
        between {{ tidemark_bound(tidemark_iso_time(low), events.partition_is_datetime) }}
        and {{ tidemark_bound(tidemark_iso_time(high), events.partition_is_datetime) }}
    {%- endif %})
{%- endmacro %}

{# The source's rows from the start of an arrival date up to a cutoff. #}
{% macro tidemark_arrived(events, first_day, cutoff) -%}
    {{ tidemark_arrived_between(
        events, first_day * 86400000000 - events.max_offset, cutoff + 1
    ) }}
    and {{ events.arrival_date }} >= {{ tidemark_date(first_day) }}
{%- endmacro %}

{# The relation's columns that are not among these lower-case names. #}
{% macro tidemark_other_columns(relation, known) %}
    {% set found = namespace(names=[]) %}
    {% if execute %}
        {% for column in adapter.get_columns_in_relation(relation) %}
            {% if (column.name | lower) not in known %}
                {% set found.names = found.names + [column.name] %}
            {% endif %}
        {% endfor %}
    {% endif %}
    {{ return(found.names) }}
{% endmacro %}

{# Which arrival dates this table must take from the intake again (rewritten)
   and which it keeps. With another definition the ledger takes them all;
   partials stop, since their columns may differ too. So that a rebuilt, restored
   or cloned intake is taken whole, this table's read must be one of its own. #}
{% macro tidemark_catch_up(intake, definition, partials=false, whole=false) %}
    {% set theirs = tidemark_state(intake) %}
    {% if theirs is none %}
        {{ return({
            'rewritten': 'false',
            'kept': 'false',
            'markers': tidemark_markers(none, none, none),
            'cutoff': 0,
            'cutoff_day': 0
        }) }}
    {% endif %}

    {% if not partials %}
        {% do tidemark_guard_rebuilt_intake(intake, theirs.intake) %}
    {% endif %}

    {% set plan = namespace(first_day=tidemark_dawn()) %}
    {% if is_incremental() and not whole %}
        {% set ours = tidemark_state(this) %}
        {% if ours is none %}
        {% elif ours.definition != definition %}
            {% if partials %}
                {% do tidemark_stop_for_refresh(model.name) %}
            {% endif %}
        {% elif ours.intake.runs[-1] in theirs.intake.runs and not flags.FULL_REFRESH %}
            {% set plan.first_day = tidemark_rewritten_since(
                theirs.intake, ours.intake.read
            ) %}
        {% endif %}
    {% endif %}
    {% set rewritten = '_arrival_date >= ' ~ tidemark_date(plan.first_day) %}
    {% if partials %}
        {% do tidemark_guard_partitions(
            intake.render(),
            '_arrival_date',
            tidemark_arrivals_from(plan.first_day),
            theirs.intake.cutoff_day - plan.first_day
        ) %}
    {% endif %}
    {{ return({
        'rewritten': rewritten,
        'kept': '_arrival_date < ' ~ tidemark_date(plan.first_day),
        'markers': tidemark_markers(plan.first_day, theirs.text, definition),
        'cutoff': theirs.intake.cutoff,
        'cutoff_day': theirs.intake.cutoff_day
    }) }}
{% endmacro %}

{# 1900-01-01: no arrival before it is read. #}
{% macro tidemark_dawn() %}
    {{ return(-25567) }}
{% endmacro %}

{# The choice for this warehouse, or none. #}
{% macro tidemark_by_warehouse(choices) %}
    {% do tidemark_check_warehouse() %}
    {% if target.type in choices %}
        {{ return(choices[target.type]) }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}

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

{% macro tidemark_is_datetime(relation, column) %}
    {{ return(tidemark_column_types(relation).get(column.strip('`') | lower) == 'datetime') }}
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
