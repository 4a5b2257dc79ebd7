-- Returns each key that was accepted twice<% if not test.ReadsHistory %> among recent rows<% endif %>, because a copy
-- came later than delivery.redelivery_within allows. Its row counts twice.

<% include "parts/test_config.sql" %>

<% include "parts/window.sql" %>

with

repeated_keys as (

    select
        << c.KeyColumns >>
    from {{ ref('<< c.Names.Intake >>') }}
    where {{ tidemark_arrivals_from(window.<% if test.ReadsHistory %>floor<% else %>first_day<% endif %>) }} and _is_accepted
    group by << c.KeyGroupBy >>
    having count(*) > 1

),

final as (

    select
        << c.KeyColumns >>,
        << c.KeyText >>
        || ' counts twice. Widen delivery.redelivery_within.' as message
    from repeated_keys

)

select * from final
