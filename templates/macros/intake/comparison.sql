{# Comparing earlier dates with the source, to find those that a run must read again.

   From some date on a run follows the source, and gives up the rows that it lacks: on the dates
   that it reads anyway, on those of time.recheck, and on all of a mutable source. Before that
   date the intake keeps what the source has lost. A comparison says how both sides are matched:

   seen            the ranges of dates that are looked at
   first           the first of those dates on which anything may change
   follows_from    that date, and asked the one from which the run was asked to read
   settled_before  the date before which a replaced version's successor need not be in sight
   is_narrow       whether the caller will not look further, whatever it finds #}
{% macro tidemark_comparison(seen, first=none, follows_from=none, settled_before=none, asked=none, is_narrow=false) %}
    {% set earliest = tidemark_earliest_day() %}
    {{ return({
        'seen': seen, 'first': seen[0][0] if first is none else first, 'asked': asked, 'is_narrow': is_narrow,
        'follows_from': earliest if follows_from is none else follows_from, 'settled_before': earliest if settled_before is none else settled_before
    }) }}
{% endmacro %}

{# Under keep: first. It gives the date from which to read and the earlier ones, the first that
   is followed, the days with lost rows, and the comparison that keeps those. #}
{% macro tidemark_compare_copies(feed, clock, stored, rechecked, start, earlier, census) %}
    {% set contract = feed.contract %}
    {% set ranges = tidemark_widened(census.changed + census.lost + census.audited + [[rechecked, start - 1]], 0, 0) %}
    {% set surplus = tidemark_differing_dates(feed, stored, tidemark_clamped(ranges, tidemark_earliest_day(), start - 1)) %}
    {% set followed = (earlier + (surplus | select('ge', rechecked) | list)) | unique | sort %}
    {% set older = surplus | select('lt', rechecked) | sort %}
    {% set found = {'start': start, 'earlier': followed, 'first_followed': (followed + [start]) | min, 'differing': older, 'lost': []} %}
    {% if not older %}
        {{ return(found) }}
    {% elif contract.no_copy %}
        {{ return(dict(found, **contract.stages.heal(feed, surplus, start, census))) }}
    {% endif %}
    {% set open = [[start, tidemark_never() - 1]] %}
    {% set days = tidemark_compared_days(feed, clock, stored, tidemark_comparison(tidemark_few_ranges(older + followed) + open, follows_from=rechecked)) %}
    {% do tidemark_guard_reported_rows(contract, days.unexplained) %}
    {% set healed = days.differing | select('lt', rechecked) | list %}
    {% do found.update({'differing': healed, 'lost': days.lost}) %}
    {% if healed %}
        {# Without a limit on redelivery all later dates are written anyway, and reading them lets the search be narrow. #}
        {% do found.update({'earlier': healed + followed} if contract.redelivery else {'start': healed[0], 'earlier': []}) %}
        {% set read = tidemark_few_ranges(found.earlier) + [[found.start, tidemark_never() - 1]] %}
        {% do found.update({'comparison': tidemark_comparison(read, follows_from=rechecked)}) %}
    {% endif %}
    {{ return(found) }}
{% endmacro %}

{# Rows that have come back under new stamps must count once, and would then be too late for their figures. #}
{% macro tidemark_guard_reported_rows(contract, days) %}
    {% if days and contract.shows_past and not tidemark_flag_var('tidemark_allow_history_loss') %}
        {% do tidemark_stop(
            'This run would lose history: rows of ' ~ tidemark_describe_days(days) ~ ' of arrivals have come back under new stamps, and'
            ~ ' would leave the figures as reported. To keep those, restore the stamps. To go ahead, add --vars "{tidemark_allow_history_loss: true}".'
        ) %}
    {% endif %}
{% endmacro %}

{# The dates among some ranges whose count or checksum differs from the source's, each with the source's surplus of rows. #}
{% macro tidemark_differing_dates(feed, stored, ranges) %}
    {% set rehashed = tidemark_clamped(ranges, tidemark_earliest_day(), stored.hashed_from - 1) %}
    {% set hashed = tidemark_clamped(ranges, stored.hashed_from, tidemark_never()) %}
    {% set checksum = tidemark_wide('_checksum') %}
    {% set sql -%}
        select {{ tidemark_day_number('_arrival_date') }} as day_number, sum(surplus) as surplus
        from (
            {%- if rehashed %}
            select _arrival_date, side as surplus, side * {{ checksum }} as checksums
            from ({{ tidemark_values_of_both(feed, this, rehashed, stored.missing) }}) as compared_values
            {{ 'union all' if hashed else '' }}
            {%- endif %}
            {%- if hashed %}
            select _arrival_date, count(*) as surplus, sum({{ checksum }}) as checksums
            from {{ tidemark_input(feed, tidemark_arrived_within(feed, hashed), checksum=true) }}
            group by 1
            union all
            {%- if stored.ledger %}
            select _arrival_date, -row_count as surplus, -checksums as checksums
            from {{ stored.ledger.render() }}
            where {{ tidemark_within('_arrival_date', hashed) }} and row_count > 0
            {%- else %}
            select
                _arrival_date,
                -{{ 'coalesce(_row_count, 1)' if feed.contract.no_copy else '1' }} as surplus,
                -{{ 'coalesce(_checksums, ' ~ checksum ~ ')' if feed.contract.no_copy else checksum }} as checksums
            from {{ this }}
            where {{ tidemark_within('_arrival_date', hashed) }} and _checksum is not null
            {%- endif %}
            {%- endif %}
        ) as both_sides
        group by _arrival_date
        having sum(both_sides.surplus) != 0 or sum(checksums) != 0
    {%- endset %}
    {% set dates = {} %}
    {% for row in (tidemark_source_query('differing dates', sql) if ranges else []) %}
        {% do dates.update({row[0] | int: row[1] | int}) %}
    {% endfor %}
    {{ return(dates) }}
{% endmacro %}

{# Compares by key, and lists the days: with rows to read or to give up, with an absent version, with one that nothing
   explains, with lost rows, and in doubt. `vanished` has the number of keys for each of its days. #}
{% macro tidemark_compared_days(feed, clock, stored, comparison) %}
    {% set sql -%}
        select
            {{ tidemark_day_number('_arrival_date') }} as day_number,
            case when unread_rows != 0 or checksums != 0 or withdrawn_rows > 0 then 1 else 0 end as differs,
            absent_rows,
            withdrawn_rows + vanished_keys as unexplained_rows,
            lost_rows,
            doubtful_rows,
            vanished_keys - flipped_keys as deleted_keys
        from ({{ tidemark_differences(feed, this, clock.cutoff, stored, comparison, tidemark_seen_in_source(feed, comparison, stored.floor, clock)) }}) as differences
        order by 1
    {%- endset %}
    {% set days = {'differing': [], 'absent': [], 'unexplained': [], 'lost': [], 'doubtful': [], 'vanished': []} %}
    {% for row in tidemark_source_query('compared keys', sql) %}
        {% for name, listed in days.items() %}
            {% set count = row[loop.index] | int %}
            {% do listed.append([row[0] | int, count] if name == 'vanished' else row[0] | int) if count > 0 else none %}
        {% endfor %}
    {% endfor %}
    {{ return(days) }}
{% endmacro %}

{# The source is not asked about the dates that it has expired, unless a run compares them. #}
{% macro tidemark_seen_in_source(feed, comparison, floor, clock) %}
    {{ return(tidemark_arrived_within(feed, tidemark_clamped(comparison.seen, [[floor, clock.expired + 1] | max, comparison.first] | min, tidemark_never()))) }}
{% endmacro %}

{# Selects the counts behind that, for each arrival date. #}
{% macro tidemark_differences(feed, table, cutoff, stored, comparison, arrived) -%}
    {% set contract = feed.contract -%}
    {% set is_rehashed = comparison.first < stored.hashed_from -%}
    {% set fields = contract.fields if is_rehashed else contract.key + contract.sequence + ([contract.event] if contract.same_day else []) -%}
    {% set columns = ['_arrival_date', '_arrived_at', '_checksum', '_reasons'] + (['_is_delete'] if contract.follows_flags else []) -%}
    {% set columns = columns + (tidemark_columns(fields) | unique | list) -%}
    {% set digest = 'case when _arrival_date < ' ~ tidemark_date(stored.hashed_from) ~ ' then ' ~ tidemark_values_digest(feed) ~ ' else _checksum end'
        if is_rehashed else '_checksum' -%}
    with {{ tidemark_judged_rows(feed, arrived) }},

    both_sides as (
        {{ tidemark_source_side(columns) }}
        union all
        {{ tidemark_stored_side(contract, table, columns, comparison, stored.missing) }}
    ),

    {{ contract.stages.match(contract, cutoff) }}

    select
        _arrival_date,
        sum(_surplus) as unread_rows,
        sum({{ tidemark_wide('_surplus * _digest') }}) as checksums,
        count(case when _is_absent then 1 end) as absent_rows,
        count(case when _is_absent and not _stays then 1 end) as withdrawn_rows,
        count(case when _is_lost then 1 end) as lost_rows,
        {%- for name, condition in [
            ('vanished_keys', '_has_vanished'),
            ('flipped_keys', '_has_vanished and _is_flipped' if contract.follows_flags else 'false'),
            ('doubtful_rows', '_is_settled and _is_absent = (_reasons is not null)')
        ] %}
        {{ 'count(case when ' ~ condition ~ ' then 1 end)' if contract.keeps_versions else '0' }} as {{ name }}{{ '' if loop.last else ',' }}
        {%- endfor %}
    from (
        select *, case when _stays or _arrived_at > {{ tidemark_time(cutoff) }} then 0 else _side end as _surplus, {{ digest }} as _digest
        from matched_rows
        where _arrival_date >= {{ tidemark_date(comparison.first) }}
    ) as _counted
    group by _arrival_date
{%- endmacro %}
