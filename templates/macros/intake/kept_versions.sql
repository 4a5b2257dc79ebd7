{# Under keep: latest the source may be a table into which a loader merges, and then the intake
   has the only copy of each older version. So a stored row that the source no longer has stays,
   if a row that ranks above it has taken its place or its key has vanished. #}

{# A marker is not judged, so under a changed contract it only takes the new types. #}
{% macro tidemark_converted_markers(plan, columns) -%}
    {% set contract = plan.feed.contract -%}
    {% set values = {
        '_arrival_date': tidemark_stored_arrival_date(contract), '_arrived_at': '_arrived_at', '_checksum': '_checksum', '_is_delete': 'false'
    } -%}
    {% for field in contract.fields -%}
        {% do values.update({field.column: tidemark_converted(field, plan.change.origins[field.name])}) -%}
    {% endfor -%}
    select
        {%- for column in columns %}
        {{ values.get(column, 'null') }} as {{ column }},
        {%- endfor %}
        0 as _side,
        _is_found,
        false as _is_kept,
        false as _is_beaten,
        false as _is_settled
    from (
        select * from {{ this }}
        where {{ tidemark_within('_arrival_date', plan.rejudge) }} and _is_found and not {{ tidemark_erased_rows(contract) }}
    ) as _markers
{%- endmacro %}

{# The steps from both_sides to matched_rows. A stored version gets _is_absent if the source lacks it, _stays,
   _has_vanished if it needs a marker, and _is_lost if it would do either but for being kept.
   A quarantined row of the source has no rank, so it is matched by its key and arrival. #}
{% macro tidemark_matched_versions(contract, cutoff) -%}
    {% set step = 'unflipped_rows' if contract.follows_flags else 'both_sides' -%}
    {% set rivals = 'rival_rows' if contract.truncates else step -%}
    {% set takes_part = tidemark_is_ranked(contract) -%}
    {% set identity = tidemark_identity(contract) -%}
    {% set rank = contract.sequence + ([{'column': '_arrived_at'}] if contract.arrival else []) + [{'column': 'coalesce(_is_found, false)'}] -%}
    {% set order = [] -%}
    {% for field in rank -%}
        {% do order.append(tidemark_sort_key(field, true)) -%}
    {% endfor -%}
    {% set best_first = tidemark_partition(identity, takes_part) ~ '\norder by ' ~ (order | join(', '))
        ~ ', _side desc, ' ~ ('' if contract.arrival else '_arrived_at desc, ') ~ 'case when _is_settled or _is_beaten then 1 else 0 end, _checksum' -%}
    {% set key = tidemark_columns(contract.key) -%}
    {% set is_broken = 'coalesce(_broken_at > _arrived_at, false)' -%}
    {% if contract.follows_flags -%}
    -- A delete flag that has flipped with no new stamp makes its key vanish, and the stored version stays.
    unflipped_rows as (
        select *
        from (
            select
                *,
                max(case when _is_delete or _is_found or _reasons is not null then 0 when _side = 1 then 2 else 1 end) over (
                    {{ tidemark_partition(identity + rank, takes_part) }}
                ) = 1
                and max(case when _side = 1 and _is_delete then 1 else 0 end) over (
                    {{ tidemark_partition(identity + rank, takes_part) }}
                ) = 1 as _is_flipped
            from both_sides
        ) as _flagged
        where not (_is_flipped and _side = 1 and _is_delete)
    ),

    {% elif contract.truncates -%}
    {% set columns = (key + tidemark_columns(contract.sequence) + ['_arrived_at', '_checksum', '_reasons', '_is_found', '_is_beaten', '_is_settled']) | unique | list -%}
    -- A truncate is no row of a key, but one that it has deleted cannot vanish.
    rival_rows as (
        select {{ columns | join(', ') }}, case when _is_copied then 0 else _side end as _side
        from {{ contract.stages.truncated(contract, step, columns + ['_side']) }}
        where _side = 1 or not _is_copied
    ),

    {% endif -%}
    -- The keys that have a stored row of which the source has no exact copy.
    changed_keys as (
        select distinct {{ key | join(', ') }}
        from {{ step }}
        group by {{ key | join(', ') }}, _checksum
        having max(_side) < 1
    ),

    -- What the source has of each: the row itself, one that ranks above it, or any.
    weighed_rows as (
        select
            {{ tidemark_list(key + ['_checksum', '_arrived_at', '_is_found']) }},
            _side < 1 and {{ takes_part }} as _is_version,
            max(_side) over ({{ tidemark_partition(identity + rank, takes_part) }}) = 1 as _is_in_source,
            max(_side) over ({{ best_first }} rows between unbounded preceding and current row) = 1 as _is_outranked,
            max(_side) over ({{ tidemark_partition(identity, takes_part) }}) = 1 as _is_key_in_source,
            row_number() over ({{ best_first }}) = 1 as _is_best,
            max(case when _side = 1 and not ({{ takes_part }}) then 1 else 0 end) over (partition by {{ key | join(', ') }}, _arrived_at) = 1 as _is_broken_in_place,
            max(case when _side = 1 and not ({{ takes_part }}) then _arrived_at end) over (partition by {{ key | join(', ') }}) as _broken_at
        from {{ rivals }}
        where exists (select 1 from changed_keys where {{ tidemark_same('changed_keys', rivals, contract.key) }})
    ),

    -- Which stored versions the source lacks, and what becomes of them.
    matched_rows as (
        select
            {{ step }}.*,
            _explained is not null as _is_absent,
            _is_kept or (_explained is not null and (_is_settled or _explained = 1)) as _stays,
            coalesce(_vanished = 1 and not (_is_kept or _is_beaten or _is_settled), false) as _has_vanished,
            _is_kept and (_explained is null or (not _is_settled and (_vanished = 1 or _explained = 0))) as _is_lost
        from {{ step }}
        left join (
            select
                {{ tidemark_list(key + ['_checksum']) }},
                max(case when _is_outranked or {{ is_broken }} or not _is_key_in_source then 1 else 0 end) as _explained,
                max(case when _is_best and not (_is_key_in_source or {{ is_broken }} or coalesce(_is_found, false)) then 1 else 0 end) as _vanished
            from weighed_rows
            where _is_version and not (_is_in_source or _is_broken_in_place)
            group by {{ tidemark_positions((key | length) + 1) }}
        ) as absent_rows on {{ tidemark_same(step, 'absent_rows', contract.key + [{'column': '_checksum'}]) }}
    )
{%- endmacro %}

{# Under keep: latest a run reads all from the first date that differs. A key that has vanished needs
   only its own date in sight, so that a delete of an old row reads little. #}
{% macro tidemark_compare_versions(feed, clock, stored, rechecked, start, earlier, census) %}
    {% set contract = feed.contract %}
    {% set last = tidemark_never() - 1 %}
    {% set asked = (earlier + [start]) | min %}
    {% set rechecked = [rechecked, asked] | min %}
    {% set audited = tidemark_differing_dates(feed, stored, tidemark_clamped(census.audited, tidemark_earliest_day(), rechecked - 1)) %}
    {% set in_doubt = census.changed + census.lost + tidemark_few_ranges(audited | sort) %}
    {% set seen = tidemark_widened(in_doubt + [[rechecked, last]], 0, 0) %}
    {% if seen[0][0] == asked and (contract.mutable or not tidemark_source_lacks_rows(feed, asked)) %}
        {{ return({'start': asked, 'earlier': [], 'first_followed': asked, 'differing': [], 'lost': [], 'comparison': tidemark_comparison(seen, asked=asked)}) }}
    {% endif %}
    {% set has_lost_oldest = tidemark_clamped(in_doubt, tidemark_earliest_day(), census.first_day) %}
    {% set follows_from = tidemark_first_followed(feed, clock, rechecked, has_lost_oldest) if contract.mutable else rechecked %}
    {% set found = tidemark_compare_in_sight(feed, clock, stored, tidemark_comparison(seen, none, follows_from, [seen[-1][0], follows_from] | max), census.changed) %}
    {% set days, comparison = found.days, found.comparison %}
    {% do tidemark_guard_vanished_keys(feed, days.vanished | selectattr('0', 'lt', asked) | map(attribute='1') | sum, census) if contract.mutable else none %}

    {% set start = (days.differing + [asked]) | min %}
    {% set first = (days.unexplained + [start]) | min %}
    {# Under a sequence, what ranks above a version may have arrived before it. #}
    {% set needs_all = (days.unexplained and not contract.mutable) or (contract.sequence and (days.absent | select('ge', first) | list)) %}
    {% set seen = comparison.seen if needs_all else tidemark_few_ranges(days.unexplained) %}
    {# A row that is back, and so ends a marker, is on a date from which all later ones were compared. #}
    {% set open_from = comparison.seen[-1][0] %}
    {% set seen = tidemark_widened(seen + [[open_from if days.unexplained else [first, open_from] | max, last], [start, last]], 0, 0) %}
    {{ return({
        'start': start, 'earlier': [], 'differing': days.differing, 'lost': days.lost, 'has_absent': (days.absent | length) > 0,
        'first_followed': (days.differing + days.unexplained + [asked]) | select('ge', rechecked) | min,
        'comparison': tidemark_comparison(seen, first, follows_from, [comparison.settled_before, [start, follows_from] | max] | min, asked)
    }) }}
{% endmacro %}

{# Compares, and looks further where that leaves a doubt. A row that is back, or a quarantined one that is gone,
   needs the later dates. Where a version is missing that nothing explains, the source may have its key on any date,
   unless it is mutable. And a row that seems lost or vanished may have been overwritten by a quarantined update. #}
{% macro tidemark_compare_in_sight(feed, clock, stored, comparison, changed) %}
    {% set days = tidemark_compared_days(feed, clock, stored, comparison) %}
    {% set last = tidemark_never() - 1 %}
    {% for day in days.doubtful if tidemark_clamped(changed, day, day) %}
        {% set seen = tidemark_widened(comparison.seen + [[day, last]], 0, 0) %}
        {% set wider = dict(comparison, seen=seen, settled_before=[seen[-1][0], comparison.follows_from] | max) %}
        {{ return(tidemark_compare_in_sight(feed, clock, stored, wider, [])) }}
    {% endfor %}
    {% set sql = 'select distinct ' ~ tidemark_day_number('_arrival_date') ~ ' as day_number from ' ~ this ~ ' where _reasons is not null order by 1' %}
    {% set is_mutable = feed.contract.mutable %}
    {% set broken = tidemark_query('quarantined dates', sql) if (days.lost or days.vanished) and (feed.contract.sequence or not is_mutable) else [] %}
    {% set further = [[tidemark_earliest_day(), last]] if days.unexplained and not is_mutable
        else tidemark_clamped(tidemark_ranges(broken | map('first') | map('int') | list), comparison.first, last) %}
    {% set seen = tidemark_widened(comparison.seen + further, 0, 0) %}
    {% if seen != comparison.seen %}
        {{ return(tidemark_compare_in_sight(feed, clock, stored, dict(comparison, seen=seen), [])) }}
    {% endif %}
    {{ return({'days': days, 'comparison': comparison}) }}
{% endmacro %}

{# A mutable source is followed on every date that the census covers, but for those that it has pruned. #}
{% macro tidemark_first_followed(feed, clock, rechecked, has_lost_oldest) %}
    {% set pruned = tidemark_pruned_dates(feed, clock) if has_lost_oldest and tidemark_is_building() else none %}
    {{ return([pruned.last + 1, rechecked] | min if pruned and pruned.is_certain else tidemark_earliest_day()) }}
{% endmacro %}

{# A table that is being reloaded lacks many of its rows for a while. #}
{% macro tidemark_guard_vanished_keys(feed, keys, census) %}
    {% if census.row_count is not none and keys > 10 and 3 * keys > census.row_count and not tidemark_flag_var('tidemark_allow_history_loss') %}
        {% do tidemark_stop(
            feed.relation.identifier ~ ' has lost ' ~ keys ~ ' keys at once, and has ' ~ census.row_count ~ ' rows left. If it is being'
            ~ ' reloaded, run again when they are back. If they were deleted on purpose, add --vars "{tidemark_allow_history_loss: true}".'
        ) %}
    {% endif %}
{% endmacro %}

{# What the census of some days loses if a loader has overwritten the standing rows of the keys that arrived from a date on. #}
{% macro tidemark_overwritten_rows(feed, start, days) %}
    {% set contract = feed.contract %}
    {% set new_rows = 'checked_rows' ~ (' where ' ~ contract.where if contract.where else '') %}
    {% set sql -%}
        with {{ tidemark_checked_rows(feed, tidemark_arrived_on(feed, start, tidemark_never() - 1)) }}

        select
            {{ tidemark_day_number('_arrival_date') }} as day_number,
            -count(*) as row_count,
            -sum({{ tidemark_stamp(contract, tidemark_micros('_arrived_at')) }}) as stamps
        from {{ this }}
        {{ tidemark_join_retractions(this) }}
        where
            {{ tidemark_among('_arrival_date', days) }} and _is_accepted and _retracted is null
            and {{ tidemark_is_among('_key_hash', 'from (select ' ~ tidemark_key_hash(contract) ~ ' as _key_hash from ' ~ new_rows ~ ') as _new_keys') }}
        group by _arrival_date
    {%- endset %}
    {% set lost = {} %}
    {% for row in tidemark_source_query('overwritten rows', sql) %}
        {% do lost.update({row[0] | int: [row[1] | int, row[2] | int]}) %}
    {% endfor %}
    {{ return(lost) }}
{% endmacro %}

{# Whether the intake has rows from a date on that the source no longer has, to judge by their
   arrivals alone. Where those are dates they cannot tell. #}
{% macro tidemark_source_lacks_rows(feed, first_day) %}
    {% set sql -%}
        select 1 as found
        from (
            select _arrived_at, 1 as side from {{ this }} where {{ tidemark_arrivals_from(first_day) }} and {{ tidemark_is_source_row() }}
            union all
            select _arrived_at, -1 as side from {{ tidemark_input(feed, tidemark_arrived_on(feed, first_day, tidemark_never() - 1)) }}
        ) as both_sides
        group by _arrived_at
        having sum(side) > 0
        limit 1
    {%- endset %}
    {{ return(feed.contract.arrives_by_date or (tidemark_source_query('absent rows', sql) | length) > 0) }}
{% endmacro %}
