{% macro tidemark_test_conservation(contract) -%}
    {% set feed = tidemark_source_of(contract) -%}
    {% set recent = tidemark_recent(contract) -%}
    {% set first_read = [recent.first_day, recent.readable] | max -%}
    with source_rows as (
        select
            {{ feed.arrival_date }} as _arrival_date,
            {{ tidemark_row_checksum(feed) }} as _checksum
        from {{ feed.name }}
        where {{ tidemark_arrived_since(feed, first_read, recent.cutoff) }}
    ),

    differences as (
        {%- if contract.mutable %}
        -- The intake also holds versions that the source has overwritten, so only
        -- rows that no run saw can be missed.
        select source_rows._arrival_date, 1 as unread_rows, 0 as checksums, 0 as uncounted_rows
        from source_rows
        left join (
            select distinct _checksum
            from {{ ref(contract.intake).render() }}
            where {{ tidemark_arrivals_from(first_read) }}
        ) as seen_rows on source_rows._checksum = seen_rows._checksum
        where seen_rows._checksum is null
        {%- else %}
        select _arrival_date, count(*) as unread_rows, sum({{ tidemark_wide('_checksum') }}) as checksums, 0 as uncounted_rows
        from source_rows
        group by 1
        union all
        select _arrival_date, 0 as unread_rows, -checksums as checksums, 0 as uncounted_rows
        from {{ recent.ledger }}
        where {{ tidemark_arrivals_from(first_read) }}
        {%- endif %}
        union all
        select
            arrival_date as _arrival_date,
            {{ '0' if contract.mutable else '-input_rows' }} as unread_rows,
            0 as checksums,
            input_rows - accepted_rows - quarantined_rows - duplicate_rows as uncounted_rows
        from {{ ref(contract.audit).render() }}
        where arrival_date >= {{ tidemark_date(first_read) }}
    )

    select
        _arrival_date as arrival_date,
        sum(unread_rows) as rows_not_read,
        sum(uncounted_rows) as rows_not_counted,
        'The rows that arrived on ' || {{ tidemark_date_text('_arrival_date') }}
        || ' differ from those that were read. '
        || {{ tidemark_reread_command(contract, recent, '_arrival_date') }} as message
    from differences
    group by _arrival_date
    having sum(unread_rows) != 0 or sum(checksums) != 0 or sum(uncounted_rows) != 0
{%- endmacro %}
