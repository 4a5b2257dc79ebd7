-- Returns each recent key whose copies differ though the contract gives no
-- reason to prefer one. The same copy always wins, but it may be the wrong one.

<% include "parts/test_config.sql" %>

<% include "parts/window.sql" %>

with

distinct_copies as (

    select distinct
        << copies.Columns >>
    from {{ ref('<< c.Names.Intake >>') }}
    where
        {{ tidemark_arrivals_from(window.first_day) }}
        and (_is_accepted or _is_duplicate)

),

differing_keys as (

    select
        << copies.Group >>
    from distinct_copies
    group by << copies.GroupBy >>
    having count(*) > 1

),

final as (

    select distinct
        << c.KeyColumns >>,
        << c.KeyText >>
        || ' arrived with different contents.' as message
    from differing_keys

)

select * from final
