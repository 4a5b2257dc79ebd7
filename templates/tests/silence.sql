-- Returns one row if nothing arrived within time.max_silence of the cutoff.

<% include "parts/test_config.sql" %>

<% include "parts/window.sql" %>
{% set since = window.cutoff - << c.SilenceMicros >> %}

with

recent_rows as (

    select count(*) as row_count
    from {{ ref('<< c.Names.Intake >>') }}
    where
        {{ tidemark_arrivals_from(since // 86400000000 - 1) }}
        and _arrived_at >= {{ tidemark_time(since) }}

),

final as (

    select
        ledger.cutoff,
        'Nothing has arrived since {{ tidemark_iso_time(since)[:16] }} UTC.'
            as message
    from {{ ledger.render() }} as ledger
    cross join recent_rows
    where ledger._state is not null and recent_rows.row_count = 0

)

select * from final
