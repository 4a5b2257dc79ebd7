{# Fixes the cutoff, and decides what the intake reads. Each kind of run is a macro
   below, which returns a tidemark_run. #}
{% macro tidemark_plan_intake(contract) %}
    {% if not execute or flags.EMPTY %}
        {{ return(tidemark_plan_empty(tidemark_source_of(contract, 0))) }}
    {% endif %}

    {% set ledger = tidemark_last_ledger(contract) %}
    {% set previous = tidemark_previous_state(contract, ledger) %}
    {% set clock = tidemark_cutoff(contract, previous) %}
    {% set feed = tidemark_source_of(contract, clock.day) %}
    {% do tidemark_guard_arrival_column(feed) %}
    {% do tidemark_guard_emptied_source(feed, clock) %}

    {% if previous is none %}
        {% set run = tidemark_first_build(clock) %}
    {% elif previous.floor > tidemark_earliest_day() and tidemark_days_var('tidemark_recent_days') is none %}
        {% set run = tidemark_backfill() %}
    {% elif tidemark_days_var('tidemark_reread_days') is not none %}
        {% set run = tidemark_reread(feed, previous, clock) %}
    {% elif contract.mutable %}
        {% set run = tidemark_add_versions(contract, previous, clock) %}
    {% else %}
        {% set run = tidemark_resume(feed, previous, clock) %}
    {% endif %}
    {% do run.update(tidemark_run_conditions(feed, run, clock)) %}

    {% do tidemark_guard_history(run.first_day if previous else tidemark_earliest_day(), clock.expired) %}
    {% do tidemark_guard_partitions(feed.name, feed.arrival_date, run.arrived, clock.day - run.first_day) %}
    {% set must_recount = previous and tidemark_guard_lost_rows(
        contract, this, dict(previous, expired=clock.expired), ledger, run.kept
    ) %}
    {% do tidemark_log_run(run, previous, clock) %}

    {% set state = tidemark_next_state(contract, previous, clock, run, must_recount) %}
    {% do run.update({
        'feed': feed,
        'cutoff': clock.cutoff,
        'raw_from': state.raw_from,
        'expiring': tidemark_between(
            '_arrival_date', previous.raw_from if previous else tidemark_earliest_day(), state.raw_from - 1
        ),
        'markers': tidemark_markers(run.replaced, tojson(state), contract.definition)
    }) %}
    {{ return(run) }}
{% endmacro %}

{# kind      its name, for the log
   floor     the first arrival date that the intake holds
   start     the arrival date from which it reads the source
   earlier   further dates before that one that it reads again
   after     for a run that adds rows and replaces no date: the time that it reads from #}
{% macro tidemark_run(kind, floor, start, earlier=[], after=none) %}
    {{ return({
        'kind': kind, 'floor': floor, 'start': start, 'earlier': earlier, 'after': after,
        'first_day': (earlier + [start]) | min
    }) }}
{% endmacro %}

{# The source's rows that a run reads (arrived), and the stored dates that it replaces
   with them (replaced) or leaves in place (kept). #}
{% macro tidemark_run_conditions(feed, run, clock) %}
    {% if run.kind == 'mutable recheck' %}
        {% set arrived = tidemark_arrived_on(feed, run.start, tidemark_never() - 1) %}
    {% elif run.after is not none %}
        {% set arrived = tidemark_arrived_in(feed, run.after + 1, clock.cutoff + 1) %}
    {% else %}
        {% set ranges = [tidemark_arrived_since(feed, run.start, clock.cutoff)] %}
        {% for first, last in tidemark_ranges(run.earlier) %}
            {% do ranges.append(tidemark_arrived_on(feed, first, last)) %}
        {% endfor %}
        {% set among = tidemark_among('_arrival_date', run.earlier) %}
        {{ return({
            'arrived': '(' ~ (ranges | join(')\nor (')) ~ ')' if run.earlier else ranges[0],
            'replaced': tidemark_arrivals_from(run.start) ~ (' or ' ~ among if run.earlier else ''),
            'kept': '_arrival_date < ' ~ tidemark_date(run.start) ~ (' and not (' ~ among ~ ')' if run.earlier else '')
        }) }}
    {% endif %}
    {{ return({'arrived': arrived, 'replaced': 'false', 'kept': '_arrival_date < ' ~ tidemark_date(tidemark_never())}) }}
{% endmacro %}

{# While dbt parses, and under --empty, nothing is read and nothing advances. #}
{% macro tidemark_plan_empty(feed) %}
    {% if execute and feed.contract.retention and not is_incremental() %}
        {% do tidemark_guard_history(tidemark_earliest_day(), tidemark_cutoff(feed.contract, none).expired) %}
    {% endif %}
    {% set run = tidemark_run('empty', tidemark_earliest_day(), tidemark_earliest_day()) %}
    {% do run.update({
        'feed': feed,
        'arrived': tidemark_arrived_in(feed, 0, 0),
        'kept': 'false',
        'raw_from': tidemark_earliest_day(),
        'expiring': 'false',
        'markers': tidemark_markers(none, none, none)
    }) %}
    {{ return(run) }}
{% endmacro %}

{# A first build or full refresh reads everything, or the recent dates alone. #}
{% macro tidemark_first_build(clock) %}
    {% set recent = tidemark_days_var('tidemark_recent_days') %}
    {% set floor = tidemark_earliest_day() if recent is none else [clock.day - recent, tidemark_earliest_day()] | max %}
    {{ return(tidemark_run('first build', floor, floor)) }}
{% endmacro %}

{# An intake that held only recent dates reads everything once that var is unset. #}
{% macro tidemark_backfill() %}
    {{ return(tidemark_run('backfill', tidemark_earliest_day(), tidemark_earliest_day())) }}
{% endmacro %}

{# The usual run reads on from the date of the watermark. With time.recheck it also
   reads the earlier dates that differ from the source. #}
{% macro tidemark_resume(feed, previous, clock, kind='resume', back_to=none) %}
    {% set recheck = feed.contract.recheck %}
    {% set oldest = [previous.floor, clock.expired + 1] | max %}
    {% set reached = tidemark_watermark(feed.contract, previous).day %}
    {% set wanted = reached if back_to is none else [reached, back_to] | min %}
    {% set start = [[wanted, oldest] | max, previous.cutoff_day] | min %}
    {% set differing = tidemark_recheck(feed, [clock.day - recheck, oldest] | max, start - 1) if recheck else [] %}
    {{ return(tidemark_run(kind, previous.floor, start, differing)) }}
{% endmacro %}

{# A reread goes back by tidemark_reread_days, though not into expired dates. The
   rows of a mutable source move between dates, so there it reads everything. #}
{% macro tidemark_reread(feed, previous, clock) %}
    {% if feed.contract.mutable %}
        {{ return(tidemark_run('reread', previous.floor, previous.floor)) }}
    {% endif %}
    {{ return(tidemark_resume(feed, previous, clock, 'reread', clock.day - tidemark_days_var('tidemark_reread_days'))) }}
{% endmacro %}

{# A mutable source has overwritten the versions that the intake holds, so a run
   keeps them and adds the rows after the watermark. With time.recheck it compares
   the source's rows from an earlier date on with the stored ones. #}
{% macro tidemark_add_versions(contract, previous, clock) %}
    {% set watermark = tidemark_watermark(contract, previous) %}
    {% if contract.recheck %}
        {% set start = [[clock.day - contract.recheck, watermark.day] | min, previous.floor] | max %}
        {{ return(tidemark_run('mutable recheck', previous.floor, start)) }}
    {% endif %}
    {{ return(tidemark_run('mutable', previous.floor, watermark.day, after=watermark.time)) }}
{% endmacro %}

{# The ledger's table and state as the last run left them. It is looked up, because
   the ledger reads the intake and a ref() would be a cycle. #}
{% macro tidemark_last_ledger(contract) %}
    {% set node = tidemark_node(contract.ledger) if is_incremental() else none %}
    {% set table = adapter.get_relation(node.database, node.schema, node.alias) if node else none %}
    {% set state = tidemark_state(table) if table is not none else none %}
    {{ return({'table': table, 'state': state} if state else none) }}
{% endmacro %}

{# The state that the last run left, or none before a first build. #}
{% macro tidemark_previous_state(contract, ledger) %}
    {% if not is_incremental() %}
        {{ return(none) }}
    {% endif %}
    {% set stored = tidemark_state(this) or tidemark_recovered_state(contract, ledger) %}
    {% if stored is none %}
        {{ return(none) }}
    {% elif stored.definition != contract.definition %}
        {% do tidemark_stop_for_refresh(model.name) %}
        {{ return(none) }}
    {% endif %}
    {{ return(stored.intake) }}
{% endmacro %}

{# Snowflake can commit a run's delete and lose its insert, which leaves rows and no
   state. Reading everything again mends that, unless the source has expired or
   overwritten some of those rows. Then the run goes on from the ledger's copy. #}
{% macro tidemark_recovered_state(contract, ledger) %}
    {% if not (contract.mutable or contract.retention) or tidemark_stored_rows(tidemark_earliest_day()) == 0 %}
        {{ return(none) }}
    {% elif ledger %}
        {% set intake = dict(ledger.state.intake, is_recovered=true) %}
        {{ return({'intake': intake, 'definition': ledger.state.definition.split(' ')[0]}) }}
    {% elif contract.mutable and not tidemark_flag_var('tidemark_allow_history_loss') %}
        {% do tidemark_stop(
            model.name ~ ' has rows and no state, so this run would replace the versions that'
            ~ ' the source has overwritten. Restore the table or, to go ahead, add'
            ~ ' --vars "{tidemark_allow_history_loss: true}".'
        ) %}
    {% endif %}
    {{ return(none) }}
{% endmacro %}

{# The other tables take from the intake what `starts` says that it has rewritten. That
   is everything if they must count again, or if the run can remove a key of any age. #}
{% macro tidemark_next_state(contract, previous, clock, run, must_recount) %}
    {% set before = previous or {
        'build': invocation_id,
        'read': 0,
        'runs': [],
        'starts': [],
        'unchecked_to': tidemark_earliest_day() - 1 if tidemark_flag_var('tidemark_allow_history_loss') else clock.expired
    } %}
    {% set is_all = must_recount or before.get('is_recovered') or run.kind == 'mutable recheck' %}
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
        'starts': tidemark_add_start(before.starts, before.read + 1, tidemark_earliest_day() if is_all else run.first_day)
    }) }}
{% endmacro %}

{% macro tidemark_log_run(run, previous, clock) %}
    {% set start = 'from ' ~ tidemark_iso_date(run.start) if run.after is none
        else 'after ' ~ tidemark_iso_time(run.after)[:19] ~ ' UTC' %}
    {% do tidemark_log(
        run.kind ~ ': reads the rows that arrived '
        ~ (start ~ ' ' if run.start > tidemark_earliest_day() else '')
        ~ 'up to ' ~ tidemark_iso_time(clock.cutoff)[:19] ~ ' UTC'
        ~ (', and on ' ~ tidemark_describe_days(run.earlier) if run.earlier else '') ~ '.'
    ) %}
    {% if previous and previous.cutoff_day <= clock.expired %}
        {% do tidemark_log(
            'it last ran longer ago than source.retention. Rows that arrived by '
            ~ tidemark_iso_date(clock.expired) ~ ' may have expired unread.'
        ) %}
    {% endif %}
{% endmacro %}
