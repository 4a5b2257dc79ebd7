{# Fixes the cutoff, and decides which arrival dates the intake replaces. Each
   kind of run is a macro below, which returns:

   kind        its name, for the log
   floor       the first arrival date that the intake holds
   first_day   the first arrival date that it reads
   adds_after  a time, if it adds the rows after that time and replaces nothing #}
{% macro tidemark_plan_intake(contract) %}
    {% set feed = tidemark_source_of(contract) %}
    {% if not execute or flags.EMPTY %}
        {{ return(tidemark_plan_empty(feed)) }}
    {% endif %}

    {% set previous = tidemark_previous_state(contract) %}
    {% set clock = tidemark_cutoff(contract, previous) %}
    {% if previous is none %}
        {% set run = tidemark_first_build(clock) %}
    {% elif previous.floor > tidemark_earliest_day() and tidemark_days_var('tidemark_recent_days') is none %}
        {% set run = tidemark_backfill() %}
    {% elif tidemark_days_var('tidemark_reread_days') is not none %}
        {% set run = tidemark_reread(feed, previous, clock) %}
    {% elif contract.mutable %}
        {% set run = tidemark_add_versions(previous) %}
    {% else %}
        {% set run = tidemark_resume(feed, previous, clock) %}
    {% endif %}

    {% if run.adds_after is none %}
        {% set arrived = tidemark_arrived_since(feed, run.first_day, clock.cutoff) %}
        {% set replaced_from = run.first_day %}
    {% else %}
        {% set arrived = tidemark_arrived_in(feed, run.adds_after + 1, clock.cutoff + 1) %}
        {% set replaced_from = tidemark_never() %}
    {% endif %}
    {% do tidemark_guard_history(run.first_day if previous else tidemark_earliest_day(), clock.expired) %}
    {% do tidemark_guard_partitions(feed.name, feed.arrival_date, arrived, clock.day - run.first_day) %}
    {% do tidemark_log_run(run, previous, clock) %}

    {% set state = tidemark_next_state(contract, previous, clock, run) %}
    {{ return({
        'feed': feed,
        'arrived': arrived,
        'first_day': run.first_day,
        'kept': '_arrival_date < ' ~ tidemark_date(replaced_from),
        'raw_from': state.raw_from,
        'expiring': tidemark_between(
            '_arrival_date',
            previous.raw_from if previous else tidemark_earliest_day(),
            ([state.raw_from, replaced_from] | min) - 1
        ),
        'markers': tidemark_markers(replaced_from, tojson(state), contract.definition)
    }) }}
{% endmacro %}

{# While dbt parses, and under --empty, nothing is read and nothing advances. #}
{% macro tidemark_plan_empty(feed) %}
    {% if execute and feed.contract.retention and not is_incremental() %}
        {% do tidemark_guard_history(tidemark_earliest_day(), tidemark_cutoff(feed.contract, none).expired) %}
    {% endif %}
    {{ return({
        'feed': feed,
        'arrived': tidemark_arrived_in(feed, 0, 0),
        'first_day': tidemark_earliest_day(),
        'kept': 'false',
        'raw_from': tidemark_earliest_day(),
        'expiring': 'false',
        'markers': tidemark_markers(none, none, none)
    }) }}
{% endmacro %}

{# A first build or full refresh reads everything, or the recent dates alone. #}
{% macro tidemark_first_build(clock) %}
    {% set recent = tidemark_days_var('tidemark_recent_days') %}
    {% set floor = tidemark_earliest_day() if recent is none else [clock.day - recent, tidemark_earliest_day()] | max %}
    {{ return({'kind': 'first build', 'floor': floor, 'first_day': floor, 'adds_after': none}) }}
{% endmacro %}

{# An intake that held only recent dates reads everything once that var is unset. #}
{% macro tidemark_backfill() %}
    {% set floor = tidemark_earliest_day() %}
    {{ return({'kind': 'backfill', 'floor': floor, 'first_day': floor, 'adds_after': none}) }}
{% endmacro %}

{# The usual run reads on from the date of the watermark, or from an earlier date
   that time.recheck finds to differ from the source. #}
{% macro tidemark_resume(feed, previous, clock) %}
    {% set oldest = [previous.floor, clock.expired + 1] | max %}
    {% set day = [[tidemark_watermark(previous).day, oldest] | max, previous.cutoff_day] | min %}
    {% set differing = tidemark_recheck(feed, [clock.day - (feed.contract.recheck or 0), oldest] | max, day - 1) if feed.contract.recheck else [] %}
    {{ return({
        'kind': 'resume', 'floor': previous.floor, 'first_day': (differing + [day]) | min, 'adds_after': none
    }) }}
{% endmacro %}

{# A reread goes back by tidemark_reread_days, though not into expired dates. The
   rows of a mutable source move between dates, so there it reads everything. #}
{% macro tidemark_reread(feed, previous, clock) %}
    {% set wanted = [clock.day - tidemark_days_var('tidemark_reread_days'), previous.floor, clock.expired + 1] | max %}
    {% set day = previous.floor if feed.contract.mutable else [tidemark_resume(feed, previous, clock).first_day, wanted] | min %}
    {{ return({'kind': 'reread', 'floor': previous.floor, 'first_day': day, 'adds_after': none}) }}
{% endmacro %}

{# A mutable source has overwritten the versions that the intake holds, so a run
   keeps them all and adds the rows after the watermark. #}
{% macro tidemark_add_versions(previous) %}
    {% set watermark = tidemark_watermark(previous) %}
    {{ return({
        'kind': 'mutable', 'floor': previous.floor, 'first_day': watermark.day, 'adds_after': watermark.time
    }) }}
{% endmacro %}

{# The state that the last run left, or none before a first build. #}
{% macro tidemark_previous_state(contract) %}
    {% set stored = tidemark_state(this) if is_incremental() else none %}
    {% if stored is none %}
        {{ return(none) }}
    {% elif stored.definition != contract.definition %}
        {% do tidemark_stop_for_refresh(model.name) %}
        {{ return(none) }}
    {% endif %}
    {{ return(stored.intake) }}
{% endmacro %}

{% macro tidemark_next_state(contract, previous, clock, run) %}
    {% set before = previous or {
        'build': invocation_id,
        'read': 0,
        'runs': [],
        'starts': [],
        'unchecked_to': tidemark_earliest_day() - 1 if tidemark_flag_var('tidemark_allow_history_loss') else clock.expired
    } %}
    {% set started = tidemark_time_of(run_started_at.isoformat()) %}
    {{ return({
        'format': tidemark_format(),
        'build': before.build,
        'read': before.read + 1,
        'runs': before.runs[([(before.runs | length) - 30, 0] | max):] + [invocation_id[:8]],
        'cutoff': clock.cutoff,
        'cutoff_day': clock.day,
        'may_lag': contract.ref is not none or clock.cutoff > started - contract.safety * 1000000,
        'floor': run.floor,
        'expired': clock.expired,
        'unchecked_to': before.unchecked_to,
        'raw_from': clock.day - contract.keep_for if contract.keep_for else tidemark_earliest_day(),
        'starts': tidemark_add_start(before.starts, before.read + 1, run.first_day)
    }) }}
{% endmacro %}

{% macro tidemark_log_run(run, previous, clock) %}
    {% set start = 'from ' ~ tidemark_iso_date(run.first_day) if run.adds_after is none
        else 'after ' ~ tidemark_iso_time(run.adds_after)[:19] ~ ' UTC' %}
    {% do tidemark_log(
        run.kind ~ ': reads the rows that arrived '
        ~ (start ~ ' ' if run.first_day > tidemark_earliest_day() else '')
        ~ 'up to ' ~ tidemark_iso_time(clock.cutoff)[:19] ~ ' UTC.'
    ) %}
    {% if previous and previous.cutoff_day <= clock.expired %}
        {% do tidemark_log(
            'it last ran longer ago than source.retention. Rows that arrived by '
            ~ tidemark_iso_date(clock.expired) ~ ' may have expired unread.'
        ) %}
    {% endif %}
{% endmacro %}
