-- Input = accepted + quarantined + duplicates, against the source's own count
-- and checksum. Returns the recent arrival dates that do not add up.

<% include "parts/test_config.sql" %>

<% include "parts/events.sql" %>
<% include "parts/checksum.sql" %>
<% include "parts/window.sql" %>
{% set first_read = [window.first_day, window.readable] | max %}

with

source_rows as (

    select
        {{ events.arrival_date }} as _arrival_date,
        {{ checksum }} as _checksum
    from {{ events.name }}
    where {{ tidemark_arrived(events, first_read, window.cutoff) }}

),

<% if c.Source.Mutable %>
seen_rows as (

    select distinct _checksum
    from {{ ref('<< c.Names.Intake >>') }}
    where {{ tidemark_arrivals_from(first_read) }}

),

-- The audit also counts versions that the source has overwritten, so only
-- rows that no run saw can be missed.
differences as (

    select
        source_rows._arrival_date,
        1 as unread_rows,
        0 as checksums,
        0 as uncounted_rows
    from source_rows
    left join seen_rows on source_rows._checksum = seen_rows._checksum
    where seen_rows._checksum is null

    union all

    select
        arrival_date as _arrival_date,
        0 as unread_rows,
<% else %>
differences as (

    select
        _arrival_date,
        count(*) as unread_rows,
        sum({{ tidemark_cast('_checksum', 'whole') }}) as checksums,
        0 as uncounted_rows
    from source_rows
    group by 1

    union all

    select
        _arrival_date,
        0 as unread_rows,
        -checksums as checksums,
        0 as uncounted_rows
    from {{ ledger }}
    where {{ tidemark_arrivals_from(first_read) }}

    union all

    select
        arrival_date as _arrival_date,
        -input_rows as unread_rows,
<% endif %>
        0 as checksums,
        input_rows - accepted_rows - quarantined_rows - duplicate_rows
            as uncounted_rows
    from {{ ref('<< c.Names.Audit >>') }}
    where arrival_date >= {{ tidemark_date(first_read) }}

),

differing_dates as (

    select
        _arrival_date,
        sum(unread_rows) as rows_not_read,
        sum(uncounted_rows) as rows_not_counted
    from differences
    group by 1
    having
        sum(unread_rows) != 0 or sum(checksums) != 0 or sum(uncounted_rows) != 0

),

final as (

    select
        _arrival_date as arrival_date,
        rows_not_read,
        rows_not_counted,
        'The rows that arrived on ' || {{ tidemark_date_text('_arrival_date') }}
        || ' differ from those that were read. '
        || {{ tidemark_repair('<< c.Names.Intake >>', window, '_arrival_date') }}
            as message
    from differing_dates

)

select * from final
