{# A run of the intake follows one plan, which nothing changes afterwards. It is four lists
   of ranges of arrival dates:

   read      taken from the source
   rejudge   judged again from what is stored, under a changed contract
   search    where the earlier copies of the rows are looked up
   write     replaced. A row changes no verdict before its own date, so these are the
             first two and the later dates that they can affect

   The rest says how: the dates as tidemark_dates has them, the condition `arrived` on the
   source, a `check` that the search still holds, and the state to leave. #}
{% macro tidemark_plan_intake(contract) %}
    {% if not execute or flags.EMPTY %}
        {{ return(tidemark_plan_empty(tidemark_source_of(contract, 0))) }}
    {% endif %}

    {% set tables = [tidemark_last_ledger(contract), this] %}
    {% set counted, own = tidemark_states([tables[0] if load_relation(this) is not none else none, this]) %}
    {% do tidemark_keep_only_copies(contract, own) %}
    {% set ledger = {'table': tables[0], 'state': counted} if counted and is_incremental() else none %}
    {% set column_types = tidemark_check_column_types(tidemark_source_of(contract, 0)) %}
    {% set previous = tidemark_previous_state(contract, own, ledger, column_types) %}
    {% set known = previous or (own or counted or {}).get('intake') %}
    {% set clock = tidemark_cutoff(contract, previous, known) %}
    {% set feed = dict(tidemark_source_of(contract, clock.day), column_types=column_types) %}
    {% do tidemark_check_erasure(feed, previous, clock) %}

    {% set miscounted = tidemark_miscounted_dates(this, previous, ledger if previous else none) %}
    {% set dates = tidemark_choose_dates(feed, previous, clock, ledger, miscounted) %}
    {% set census = dates.census or (contract.stages.census(feed, none, clock, dates.floor, dates.start) if dates.is_total and 'census' in contract.stages else none) %}
    {% do tidemark_guard_lost_rows(feed, dates, clock, miscounted) %}
    {% do tidemark_guard_plan(feed, clock, dates.first_followed if previous else tidemark_earliest_day(), not previous, census.first_day if census else none) %}
    {% set plan = tidemark_plan_of(feed, dates, previous, clock) %}
    {% do tidemark_guard_partitions(feed.name, feed.arrival_date, plan.arrived, clock.day - plan.read[0][0]) %}
    {% do tidemark_log_plan(plan, previous, clock) %}

    {% set state = tidemark_next_state(plan, previous, known, clock, census, miscounted.is_short) %}
    {% set expiring = tidemark_clamped([[previous.raw_from, state.raw_from - 1]], dates.floor, plan.start - 1) if previous and not plan.is_total else [] %}
    {{ return(dict(
        plan, raw_from=state.raw_from, masked_to=state.masked_to, expiring=expiring,
        overwritten=tidemark_listed_dates(expiring + plan.write, clock.day) if not dates.change else none,
        markers=tidemark_markers(plan.write, tojson(state), contract.definition)
    )) }}
{% endmacro %}

{# What a kind of run takes from the source, and from the stored rows.

   kind            its name, for the log
   floor           the first arrival date that the intake holds
   start           the date from which it reads the source, and earlier further ones before that
   rejudge         the ranges that it judges again, and change what it needs to know for that
   is_total        whether those and the dates that it reads are all there is
   first_followed  the first date on which it may give up a row that the source has lost
   comparison      how it matches stored rows with the source's, if any may stay
   census          what the checks of earlier dates found, and lost the days with rows that only the intake has #}
{% macro tidemark_dates(kind, floor, start, earlier=[], rejudge=[], is_total=false, change=none, first_followed=none, comparison=none, census=none, lost=[]) %}
    {{ return({
        'kind': kind, 'floor': floor, 'start': start, 'read': tidemark_few_ranges(earlier) + [[start, tidemark_never()]], 'rejudge': rejudge,
        'is_total': is_total, 'change': change, 'first_followed': start if first_followed is none else first_followed,
        'comparison': comparison, 'census': census, 'lost': lost
    }) }}
{% endmacro %}

{# After an erasure, or a loss of stored rows that was allowed, what is left is judged again. #}
{% macro tidemark_choose_dates(feed, previous, clock, ledger, miscounted) %}
    {% set contract = feed.contract %}
    {% set recent = tidemark_days_var('tidemark_recent_days') %}
    {% if previous is none %}
        {% set floor = tidemark_earliest_day() if recent is none else [clock.day - recent, tidemark_earliest_day()] | max %}
        {% do contract.stages.guard_first_build(feed, floor, clock) if 'guard_first_build' in contract.stages else none %}
        {{ return(tidemark_dates('first build', floor, floor, is_total=true)) }}
    {% endif %}
    {% set judges_all = (miscounted.lost and tidemark_flag_var('tidemark_allow_history_loss')) or tidemark_erasure(contract) is not none %}
    {% set catches_up = judges_all or previous.definition != contract.definition or tidemark_must_refold(contract, previous) %}
    {% if catches_up or previous.retention != contract.retention %}
        {% do tidemark_expire_pruned_dates(feed, previous, clock) %}
    {% endif %}
    {% if catches_up %}
        {{ return(tidemark_catch_up_with_contract(feed, previous, clock, ledger, judges_all)) }}
    {% elif previous.floor > tidemark_earliest_day() and recent is none %}
        {% set start = tidemark_earliest_day() if clock.expired < previous.floor else [clock.expired + 1, previous.cutoff_day] | min %}
        {{ return(tidemark_compare_dates(feed, previous, clock, 'backfill', tidemark_earliest_day(), start)) }}
    {% endif %}
    {% set kind = 'resume' if tidemark_reread_days() is none else 'reread' %}
    {% set is_counted = ledger and ledger.state.intake.runs[-1] == previous.runs[-1] and not (miscounted.is_short or previous.get('is_recovered')) %}
    {{ return(tidemark_compare_dates(
        feed, previous, clock, kind, previous.floor, tidemark_resumes_on(contract, previous, clock),
        ledger=ledger.table if is_counted and not tidemark_must_migrate(previous, 'ledger') else none
    )) }}
{% endmacro %}

{# A full refresh that has to keep the stored rows reads all the source again. #}
{% macro tidemark_reread_days() %}
    {{ return(99999 if tidemark_decided_build() == 'keep' else tidemark_days_var('tidemark_reread_days')) }}
{% endmacro %}

{# A run reads on from the date of the watermark. A reread goes further back, though not into expired dates. #}
{% macro tidemark_resumes_on(contract, previous, clock) %}
    {% set wanted = [tidemark_watermark(contract, previous), clock.day - (tidemark_reread_days() or 0)] | min %}
    {{ return([[wanted, previous.floor, clock.expired + 1] | max, previous.cutoff_day] | min) }}
{% endmacro %}

{# The dates of a run, with those on which a comparison finds the source to differ. A catch-up leaves the census to
   the next run. An edit that only the audit found may be one of many, so then all dates are compared. #}
{% macro tidemark_compare_dates(feed, previous, clock, kind, floor, start, earlier=[], rejudge=[], change=none, ledger=none) %}
    {% set contract = feed.contract %}
    {% set rechecked = [[clock.day - contract.recheck, floor, clock.expired + 1] | max, start] | min if contract.recheck else start %}
    {% set stored = {
        'floor': floor, 'hashed_from': tidemark_never() if change else previous.hashed_from,
        'missing': tidemark_missing_columns(contract, previous), 'ledger': ledger
    } %}
    {% set census = contract.stages.census(feed, previous if floor == previous.floor else none, clock, floor, start) if 'census' in contract.stages and not change else none %}
    {% set checks = census or {'changed': [], 'lost': [], 'audited': [], 'all': [], 'first_day': tidemark_never(), 'row_count': none} %}
    {% set found = contract.stages.compare(feed, clock, stored, rechecked, start, earlier, checks) %}
    {% set edited = [] %}
    {% for day in found.differing if day < rechecked and not tidemark_clamped(checks.changed + checks.lost, day, day) %}
        {% do edited.append(day) %}
    {% endfor %}
    {% set found = contract.stages.compare(feed, clock, stored, rechecked, start, earlier, dict(checks, audited=checks.all)) if edited and checks.audited != checks.all else found %}
    {{ return(tidemark_dates(
        kind, floor, found.start, found.earlier, rejudge + ([[found.start, tidemark_never()]] if change and contract.keeps_versions else []),
        change=change, first_followed=found.first_followed, comparison=found.get('comparison'), lost=found.lost,
        census=dict(census, state=dict(census.state, has_shrunk=true)) if census and found.get('has_absent') else census
    )) }}
{% endmacro %}

{# The plan that follows from some dates. A migration writes every date, from the stored rows. #}
{% macro tidemark_plan_of(feed, dates, previous, clock) %}
    {% set contract = feed.contract %}
    {% set never = tidemark_never() %}
    {% set migrates = previous and not dates.is_total and tidemark_must_migrate(previous, 'intake', contract) %}
    {% set missing = tidemark_missing_columns(contract, previous) %}
    {% set write = [[tidemark_earliest_day(), never]] if dates.is_total or migrates else tidemark_affected_dates(contract, dates.read + dates.rejudge) %}
    {% set retired = tidemark_retired_columns(contract) if migrates or dates.change else previous.retired if previous else [] %}
    {% if migrates and tidemark_can_decide_build() and tidemark_can_replace_from_itself() %}
        {% do tidemark_decide_build('replace') %}
    {% endif %}
    {% set retired = tidemark_kept_columns(retired, dates.change.purged if dates.change else []) if tidemark_decided_build() == 'replace' else retired %}
    {% set arrived = tidemark_seen_in_source(feed, dates.comparison, dates.floor, clock) if dates.comparison and contract.keeps_versions
        else tidemark_arrived_since(feed, dates.start, clock.cutoff) %}
    {% set earlier = dates.read[:(dates.read | length) - 1] %}
    {% set plan = dict(
        dates, feed=feed, cutoff=clock.cutoff, cutoff_day=clock.day, write=write, missing=missing, retired=retired,
        arrived='(' ~ arrived ~ ')\nor ' ~ tidemark_arrived_within(feed, earlier) if earlier else arrived,
        carries=not dates.is_total and (migrates or write != [[dates.start, never]]),
        search=tidemark_dates_before(write, contract.copy_dates), check=none
    ) %}
    {% set can_narrow = 'search' in contract.stages and plan.search and not (plan.carries or dates.change) %}
    {{ return(dict(plan, **contract.stages.search(plan)) if can_narrow else plan) }}
{% endmacro %}

{# The ranges on which the rows of some others can change a verdict. #}
{% macro tidemark_affected_dates(contract, ranges) %}
    {% set first = ranges | map('first') | min %}
    {% if contract.copy_dates is none or contract.per_fields %}
        {{ return([[first, tidemark_never()]]) }}
    {% endif %}
    {% set span = contract.copy_dates + (contract.reconcile_days if contract.unique else 0) %}
    {{ return(tidemark_clamped(tidemark_widened(ranges, 0, span), first, tidemark_never())) }}
{% endmacro %}

{# The dates within some days before those that are written, or with none all earlier ones. #}
{% macro tidemark_dates_before(write, days) %}
    {% set ranges = [] %}
    {% for first, last in write %}
        {% set free_from = write[loop.index0 - 1][1] + 1 if not loop.first else tidemark_earliest_day() %}
        {% do ranges.extend(tidemark_clamped([[free_from if days is none else first - days, first - 1]], free_from, first)) %}
    {% endfor %}
    {{ return(ranges) }}
{% endmacro %}

{# While dbt parses, and under --empty, nothing is read and nothing advances. #}
{% macro tidemark_plan_empty(feed) %}
    {% set contract = feed.contract %}
    {% set own = tidemark_states([this], even_if_empty=true)[0] %}
    {% if execute and not is_incremental() %}
        {% set clock = tidemark_cutoff(contract, none, own.intake if own else none) %}
        {% do tidemark_guard_plan(tidemark_source_of(contract, clock.day), clock, tidemark_earliest_day(), true) %}
    {% elif execute and ((own and own.intake['format'] < tidemark_format())
        or tidemark_absent_columns(tidemark_carried_columns(contract, tidemark_verdict_columns(contract)))) %}
        {% do tidemark_stop(model.name ~ ' has yet to catch up with its changed contract, or with this release. First use dbt run without --empty.') %}
    {% endif %}
    {{ return(dict(
        tidemark_dates('empty', tidemark_earliest_day(), tidemark_earliest_day(), is_total=true),
        feed=feed, cutoff=0, cutoff_day=0, write=[[tidemark_earliest_day(), tidemark_never()]], missing=[],
        retired=tidemark_retired_columns(contract) if execute and is_incremental() else [],
        arrived=tidemark_arrived_in(feed, 0, 0), carries=false, search=[], check=none,
        raw_from=tidemark_earliest_day(), masked_to={}, expiring=[], overwritten=none, markers=tidemark_markers([], none, none)
    )) }}
{% endmacro %}

{% macro tidemark_log_plan(plan, previous, clock) %}
    {% set earlier = tidemark_days_of(plan.read[:(plan.read | length) - 1]) %}
    {% do tidemark_log(
        plan.kind ~ ': reads the rows that arrived '
        ~ ('from ' ~ tidemark_iso_date(plan.start) ~ ' ' if plan.start > tidemark_earliest_day() else '')
        ~ 'up to ' ~ tidemark_iso_time(clock.cutoff)[:19] ~ ' UTC'
        ~ (', and on ' ~ tidemark_describe_days(earlier) if earlier else '') ~ '.'
    ) %}
    {% if plan.lost %}
        {% do tidemark_log('keeps rows that the source has lost, on ' ~ tidemark_describe_days(plan.lost) ~ ' of arrivals.') %}
    {% endif %}
    {% if previous and previous.cutoff_day <= clock.expired %}
        {% do tidemark_log(
            'it last ran longer ago than source.retention. Rows that arrived by '
            ~ tidemark_iso_date(clock.expired) ~ ' may have expired unread.'
        ) %}
    {% endif %}
{% endmacro %}
