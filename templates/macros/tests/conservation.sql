{# Compares arrival dates with the source by count and checksum: the recent ones, or
   all for the history test.

   Damage can be older than the recent dates, and a repair of those alone must not
   silence the test. So it also compares the oldest date, which any change to all of
   history reaches, and counts all the rows in between, which notices an erasure or a
   backdated row of any age. Where older dates may differ, it prints a repair of all.

   partials and checks_copies ask for the further checks of one_pass.sql. A model's recent
   days can have rows that arrived ahead of them, so it then compares those dates too. #}
{% macro tidemark_test_conservation(contract, history=false, partials=[], checks_copies=false) -%}
    {% set recent = tidemark_recent(contract) -%}
    {% set feed = tidemark_source_of(contract, recent.cutoff_day) -%}
    {% set first_day = recent.readable if history or contract.mutable else [recent.first_day, recent.readable] | max -%}
    {% set first_read = [first_day - (contract.days_ahead if partials else 0), recent.readable] | max -%}
    {% set has_older = recent.readable < first_read -%}
    {% set oldest = tidemark_oldest_date(recent, first_read) if has_older else first_read -%}
    {% set counts_older = has_older and tidemark_can_count_arrived(feed, recent) -%}
    {% set compared = '(_arrival_date >= ' ~ tidemark_date(first_read) ~ ' or _arrival_date = ' ~ tidemark_date(oldest) ~ ')' -%}
    {% set intake = ref(contract.intake) -%}
    {% set audit = ref(contract.audit).render() -%}
    with {% if contract.mutable -%}
    {{ tidemark_differences_from_mutable(contract, feed, recent) }},
    {%- else -%}
    {% set arrived = tidemark_arrived_since(feed, first_read, recent.cutoff) -%}
    source_dates as (
        select _arrival_date, count(*) as row_count, sum({{ tidemark_wide('_checksum') }}) as checksums
        from {{ tidemark_input(
            feed, '(' ~ arrived ~ ')\nor (' ~ tidemark_arrived_on(feed, oldest, oldest) ~ ')' if has_older else arrived, checksum=true
        ) }}
        group by 1
    ),

    differences as (
        {%- set has_earlier_definition = oldest < recent.hashed_from %}
        {%- set checksums = 'case when _arrival_date >= ' ~ tidemark_date(recent.hashed_from) ~ ' then checksums else 0 end'
            if has_earlier_definition else 'checksums' %}
        select _arrival_date, row_count as unread_rows, {{ checksums }} as checksums from source_dates
        union all
        select _arrival_date, -row_count as unread_rows, -{{ checksums }} as checksums
        from {{ recent.ledger }}
        where {{ compared }} and row_count > 0
        {%- if has_earlier_definition %}
        union all
        select _arrival_date, 0 as unread_rows, {{ tidemark_wide('side * _checksum') }} as checksums
        from ({{ tidemark_values_of_both(
            feed, intake, [[oldest, oldest]] + ([[first_read, recent.hashed_from - 1]] if first_read < recent.hashed_from else [])
        ) }}) as compared_values
        {%- endif %}
        {%- if counts_older %}
        union all
        -- The rows of the other dates. Counting the whole table reads no column.
        select
            {{ tidemark_date(oldest) }} as _arrival_date,
            {{ tidemark_count_arrived(feed, recent) }}
            - (select coalesce(sum(row_count), 0) from source_dates)
            - (
                select coalesce(sum(row_count), 0)
                from {{ recent.ledger }}
                where _arrival_date >= {{ tidemark_date(recent.readable) }} and not {{ compared }}
            ) as unread_rows,
            0 as checksums
        {%- endif %}
    ),
    {%- endif %}

    all_counts as (
        select _arrival_date, unread_rows, checksums, 0 as uncounted_rows from differences
        union all
        select
            arrival_date as _arrival_date,
            0 as unread_rows,
            0 as checksums,
            input_rows - accepted_rows - quarantined_rows - duplicate_rows as uncounted_rows
        from {{ audit }}
        where arrival_date >= {{ tidemark_date(first_read) }}
    )

    select
        _arrival_date as arrival_date,
        sum(unread_rows) as rows_not_read,
        sum(uncounted_rows) as rows_not_counted,
        'The rows that arrived on ' || {{ tidemark_date_text('_arrival_date') }}
        || case when _arrival_date < {{ tidemark_date(first_read) }} then ' or on other dates before {{ tidemark_iso_date(first_read) }}' else '' end
        || ' differ from those that were read. '
        || {{ tidemark_repair_from(contract, recent, '_arrival_date', first_day) }} as message
    from all_counts
    where _arrival_date < {{ tidemark_date(recent.open_from) }}
    group by _arrival_date
    having sum(unread_rows) != 0 or sum(checksums) != 0 or sum(uncounted_rows) != 0

    {{ tidemark_further_findings(contract, recent, partials, checks_copies) }}
{%- endmacro %}

{% macro tidemark_can_count_arrived(feed, recent) %}
    {{ return(
        not feed.contract.where and feed.contract.arrival and recent.floor == tidemark_earliest_day() and tidemark_can_count(feed.relation)
    ) }}
{% endmacro %}

{# SQL for the number of the source's unexpired rows up to the cutoff. #}
{% macro tidemark_count_arrived(feed, recent) -%}
    (select count(*) from {{ feed.relation.render() }})
    - (
        select count(*)
        from {{ feed.name }}
        where
            {{ tidemark_not_arrived(feed, recent.readable, recent.cutoff) }}
            {%- if feed.contract.partition %}
            and (
                {{ tidemark_partitioned_in(feed, ([recent.first_day, recent.readable] | max) * tidemark_day_length(), tidemark_never() * tidemark_day_length()) }}
                {%- if recent.readable > tidemark_earliest_day() %}
                or {{ tidemark_partitioned_in(
                    feed, tidemark_earliest_day() * tidemark_day_length(), tidemark_latest_start(feed, recent.readable)
                ) }}
                {%- endif %}
            )
            {%- endif %}
    )
{%- endmacro %}

{# The oldest arrival date with rows that the source should still have, if it is
   before a day, and otherwise the date before that day. #}
{% macro tidemark_oldest_date(recent, before) %}
    {% set sql -%}
        select {{ tidemark_day_number('min(_arrival_date)') }} as day_number
        from {{ recent.ledger }}
        where {{ tidemark_between('_arrival_date', recent.readable, before - 1) }} and row_count > 0
    {%- endset %}
    {% set day = tidemark_query('oldest date', sql)[0][0] %}
    {{ return(before - 1 if day is none else day | int) }}
{% endmacro %}

{# The intake of a mutable source also holds versions that the source has overwritten,
   so counts cannot be compared. This finds the source's rows that no run saw, and the
   keys that have vanished from it. Every run of such a contract reads all stored rows,
   and this looks at all history too. #}
{% macro tidemark_differences_from_mutable(contract, feed, recent) -%}
    {% set intake = ref(contract.intake).render() -%}
    {% set key = tidemark_columns(contract.key) | join(', ') -%}
    {{ tidemark_judged_rows(feed, tidemark_arrived_on(feed, recent.readable, tidemark_never() - 1)) }},

    differences as (
        select judged_rows._arrival_date, 1 as unread_rows, 0 as checksums
        from judged_rows
        left join (select distinct _checksum from {{ intake }} where {{ tidemark_arrivals_from(recent.readable) }}) as _held
            on judged_rows._checksum = _held._checksum
        where judged_rows._arrived_at <= {{ tidemark_time(recent.cutoff) }} and _held._checksum is null
        union all
        select _held._arrival_date, 0 as unread_rows, 1 as checksums
        from (
            select {{ key }}, max(_arrival_date) as _arrival_date
            from {{ intake }}
            where {{ tidemark_arrivals_from(recent.readable) }} and {{ tidemark_all_present(contract.key) }}
            group by {{ tidemark_positions(contract.key | length) }}
        ) as _held
        left join (select distinct {{ key }}, true as _is_there from judged_rows) as _present
            on {{ tidemark_same('_held', '_present', contract.key) }}
        where _present._is_there is null
    )
{%- endmacro %}
