{# The intake may hold the only copy of a row. These macros know which dates the source
   has expired, declared or not, and stop any plan that would replace them. #}

{# The guard that judges every plan before it writes. first_day is the first arrival date
   whose stored rows the plan gives up for the source's. One that starts_again keeps no version either.

   A source prunes from its oldest end, so one row before that date shows that the plan is
   clear of it. As a rule the census has shown that, by the source's first date. #}
{% macro tidemark_guard_plan(feed, clock, first_day, starts_again, source_from=none) %}
    {% set contract = feed.contract %}
    {% if not tidemark_is_building() or load_relation(this) is none or tidemark_flag_var('tidemark_allow_history_loss')
        or (source_from is not none and source_from < first_day) or tidemark_source_has_row(feed, clock.expired + 1, first_day - 1) %}
        {{ return('') }}
    {% endif %}
    {% do tidemark_guard_emptied_source(feed, clock) %}
    {% set pruned = tidemark_pruned_dates(feed, clock) %}
    {% set is_undeclared = pruned and pruned.is_certain %}
    {% set last_day = pruned['last' if first_day <= pruned.last else 'in_doubt'] if is_undeclared else clock.expired %}
    {% set rows = tidemark_stored_rows(contract, first_day, last_day) %}
    {% if rows > 0 %}
        {% do tidemark_stop(
            'This run would lose history: ' ~ model.name ~ ' holds ' ~ rows ~ ' rows that arrived by ' ~ tidemark_iso_date(last_day)
            ~ ', which the source no longer keeps' ~ ('. ' ~ tidemark_retention_advice(contract) if is_undeclared else ' (source.retention).')
            ~ (' To keep them under a changed contract: ' ~ tidemark_catch_up_command() if flags.FULL_REFRESH and not tidemark_can_decide_build() else '')
            ~ ' To go ahead without them, add --vars "{tidemark_allow_history_loss: true}".'
        ) %}
    {% elif starts_again and (contract.shows_versions or (contract.mutable and is_incremental()))
        and tidemark_stored_rows(contract, tidemark_earliest_day()) > 0 and contract.stages.lacks_rows(feed, clock.expired + 1) %}
        {% do tidemark_stop(
            'This run would lose history: ' ~ model.name ~ ' holds versions that the source has overwritten. '
            ~ ('It has no state: restore it.' if is_incremental() else 'To read the source again and keep them: ' ~ tidemark_catch_up_command())
            ~ ' To go ahead without them, add --vars "{tidemark_allow_history_loss: true}".'
        ) %}
    {% endif %}
{% endmacro %}

{% macro tidemark_retention_advice(contract) %}
    {% if contract.no_copy %}
        {{ return('A source that prunes needs source.retention, and so a copy: restore its rows, and remove source.copy.') }}
    {% elif not contract.arrival %}
        {{ return('This source cannot have source.retention: keep time.recheck shorter than it keeps its rows.') }}
    {% endif %}
    {{ return('Set source.retention to how long it keeps a row.') }}
{% endmacro %}

{# Whether the source has a row on a range of arrival dates. BigQuery bills all that a query
   names, so it first tries the one partition in which the latest of them ends. #}
{% macro tidemark_source_has_row(feed, first_day, last_day, latest=none) %}
    {% set latest = last_day if latest is none else latest %}
    {% set end = tidemark_earliest_start(feed, latest + 1) %}
    {% set conditions = [tidemark_arrived_in(feed, [end - 1 - (end - 1) % tidemark_day_length(), tidemark_latest_start(feed, first_day)] | max, end)] %}
    {% for day in [[latest - 7, first_day] | max, first_day] | unique %}
        {% do conditions.append(tidemark_arrived_on(feed, day, last_day)) %}
    {% endfor %}
    {% for condition in (conditions if first_day <= last_day else []) %}
        {% if tidemark_query('any source row', 'select 1 as found\nfrom ' ~ feed.name ~ '\nwhere ' ~ condition ~ '\nlimit 1') %}
            {{ return(true) }}
        {% endif %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}

{# A source that is being reloaded is empty for a while. A run would then drop the
   rows of the dates that it replaces, and move its cutoff past them. #}
{% macro tidemark_guard_emptied_source(feed, clock) %}
    {% set first_day = clock.expired + 1 %}
    {% set has_rows = tidemark_source_has_row(feed, first_day, tidemark_never() - 1, clock.day - 1) %}
    {% set rows = 0 if has_rows else tidemark_stored_rows(feed.contract, first_day) %}
    {% if rows > 0 %}
        {% do tidemark_stop(
            feed.relation.identifier ~ ' is empty, and ' ~ model.name ~ ' holds ' ~ rows ~ ' rows that it should'
            ~ ' still have. Run again when they are back. If they were erased on purpose, add'
            ~ ' --vars "{tidemark_allow_history_loss: true, tidemark_reread_days: 99999}".'
        ) %}
    {% endif %}
{% endmacro %}

{# What the source has pruned beyond the expired dates, or none. Those are the stored rows
   that arrived before its earliest, unless it has put others in their place.

   last         the last arrival date of those rows
   in_doubt     the same or, since totals would hide the loss of a part of it, the source's first date
   is_certain   false for one row among others that are there or replaced, if none has expired before: that is a delete #}
{% macro tidemark_pruned_dates(feed, clock) %}
    {% set contract = feed.contract %}
    {% set all_dates = tidemark_arrived_on(feed, tidemark_earliest_day(), tidemark_never() - 1) %}
    {% set date = tidemark_stored_arrival_date(contract) %}
    {% set before_source -%}
        from {{ tidemark_stored_verdicts_now() }}
        cross join (select min({{ feed.arrived_at }}) as _first_arrival from {{ feed.name }} where {{ all_dates }}) as _source
        where
            {{ tidemark_arrivals_from(clock.expired) }}
            and {{ date }} > {{ tidemark_date(clock.expired) }}
            and {{ tidemark_stored_arrival(contract) }} < _first_arrival
            and {{ tidemark_is_source_row() }}
            and not {{ tidemark_erased_rows(contract) }}
    {%- endset %}
    {# An older version of a key is in no figure, unless a model shows the past. Under keep: latest it stays anyway. #}
    {% set counts = '_reasons is null' if contract.shows_past and not contract.keeps_versions else '_stands' %}
    {% set sql -%}
        select
            {{ tidemark_day_number('max(' ~ date ~ ')') }} as last_day,
            count(case when {{ counts }} then 1 end) as row_count,
            count(case when {{ counts }} and {{ date }} < {{ tidemark_local_date('_first_arrival', contract.zone) }} then 1 end) as earlier_rows,
            {{ tidemark_day_number(tidemark_local_date('max(_first_arrival)', contract.zone)) }} as first_day
        {{ before_source }}
    {%- endset %}
    {% set found = tidemark_query('pruned dates', sql)[0] %}
    {% set rows = 'select * ' ~ before_source ~ ' and ' ~ counts %}
    {% set gone = tidemark_unreplaced(feed, rows, all_dates, by_key=contract.keeps_versions) if (found[1] | int) > 0 else 0 %}
    {% if gone == 0 %}
        {{ return(none) }}
    {% endif %}
    {% set is_whole_date = (found[1] | int) == 1 and (found[2] | int) == 1 %}
    {{ return({
        'last': found[0] | int,
        'in_doubt': found[3 if (found[2] | int) > 0 and '_row_count' in tidemark_own_columns() else 0] | int,
        'is_certain': gone > 1 or is_whole_date or tidemark_stored_rows(contract, tidemark_earliest_day(), clock.expired) > 0
    }) }}
{% endmacro %}

{# How many of some stored rows the source has put nothing in the place of. After a resync it
   has most of them under new stamps, and none counts. by_key also allows for a loader that has merged a later
   version into each of their keys. A row of totals has no fields, and so is never found. #}
{% macro tidemark_unreplaced(feed, rows, all_dates, by_key) %}
    {% set stored = tidemark_own_columns() %}
    {# The rows that were read while a field was removed have no value in it. #}
    {% set retired = (tidemark_states([this])[0] or {}).get('intake', {}).get('retired', []) %}
    {% set digests = [] %}
    {% for fields in [feed.contract.fields, feed.contract.key + ([feed.contract.event] if feed.contract.same_day else [])] %}
        {% set values = [] %}
        {% for field in fields if tidemark_bare(field.column) in stored and stored[tidemark_bare(field.column)].sql not in retired %}
            {% set is_retyped = tidemark_type_family(stored[tidemark_bare(field.column)].type) != field.type %}
            {% do values.append(field.column if is_retyped else tidemark_hashable(field.column, field.type, 'timestamp')) %}
        {% endfor %}
        {% do digests.append(tidemark_checksum('', values) if values else tidemark_cast('null', 'integer')) %}
    {% endfor %}
    {% set sql -%}
        with {{ tidemark_checked_rows(feed, all_dates) }},

        source_digests as (
            select {{ digests[0] }} as _row, {{ digests[1] }} as _key
            from ({{ tidemark_judged_select(feed.contract, []) }}) as _judged
        )

        select count(*) as row_count, count(same_rows._row) as same_rows, count(same_keys._key) as same_keys
        from (select {{ digests[0] }} as _row, {{ digests[1] }} as _key from ({{ rows }}) as _stored) as _vanished
        left join (select distinct _row from source_digests) as same_rows on _vanished._row = same_rows._row
        left join (select distinct _key from source_digests) as same_keys on _vanished._key = same_keys._key
    {%- endset %}
    {% set vanished, same_rows, same_keys = tidemark_query('replaced rows', sql)[0] | map('int') | list %}
    {{ return(vanished if '_row_count' in stored else 0 if 2 * same_rows > vanished else vanished - (same_keys if by_key else 0)) }}
{% endmacro %}

{# Moves the expired mark over what the source has pruned, for a run that nobody asked to
   compare those dates. The last cutoff's date stays open, and so is left to the guard. #}
{% macro tidemark_expire_pruned_dates(feed, previous, clock, is_logged=true) %}
    {% set has_copy = not (feed.contract.no_copy or previous.no_copy) %}
    {% set pruned = tidemark_pruned_dates(feed, clock) if has_copy and tidemark_is_building() else none %}
    {% set last = [pruned.last, previous.cutoff_day - 1] | min if pruned else clock.expired %}
    {% if last > clock.expired %}
        {% do tidemark_log('the source has pruned rows that arrived by ' ~ tidemark_iso_date(last) ~ ', so those dates count as expired.') if is_logged else none %}
        {% do clock.update({'expired': last}) %}
    {% endif %}
{% endmacro %}

{# How many rows of the source this model's table holds on a range of arrival dates.
   They may have been stored under another zone, up to two dates away. #}
{% macro tidemark_stored_rows(contract, first_day, last_day=none) %}
    {% if load_relation(this) is none or (last_day is not none and last_day < first_day) %}
        {{ return(0) }}
    {% endif %}
    {% set last_day = tidemark_never() - 1 if last_day is none else last_day %}
    {% set sql -%}
        select coalesce(sum({{ tidemark_stored_weight() }}), 0) as row_count
        from {{ this }}
        where
            {{ tidemark_is_source_row() }} and {{ tidemark_between('_arrival_date', first_day - 2, [last_day + 2, tidemark_never() - 1] | min) }}
            and {{ tidemark_between(tidemark_stored_arrival_date(contract), first_day, last_day) }}
    {%- endset %}
    {{ return(tidemark_query('stored rows', sql)[0][0] | int) }}
{% endmacro %}

{# What to select this model's rows from, whichever contract wrote them. It adds whether each
   _stands, and whether it _is_last of its key, as a marker for a vanished key is too. #}
{% macro tidemark_stored_verdicts_now() -%}
    {% set stored = tidemark_own_columns() -%}
    {% set stands = '_is_accepted' ~ (' and _retracted is null' if '_sign' in stored else '') -%}
    (
        select *, {{ stands }} as _stands, {{ stands }}{{ ' or _is_found' if '_is_found' in stored else '' }} as _is_last
        from {{ this }}
        {%- if '_sign' in stored %}
        {{ tidemark_join_retractions(this) }}
        {%- endif %}
    ) as _verdicts
{%- endmacro %}

{# Gives each row of an intake _retracted, which is null unless it has been. It reads only columns that are null on other rows. #}
{% macro tidemark_join_retractions(table) -%}
    left join (
        select _origin_checksum as _retracted from {{ table.render() }} where _sign is not null group by 1 having sum(_sign) < 0
    ) as _retractions on _checksum = _retracted
{%- endmacro %}
