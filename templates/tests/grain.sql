-- Returns the values of grain.unique that repeat among accepted rows.
-- Publication is held from the first of them.

<% include "parts/test_config.sql" %>

<% include "parts/last.sql" %>

<% include "parts/window.sql" %>

with

repeated_values as (

    select
        << grain.Columns >>,
        min(_arrival_date) as _repeated_on
    from {{ ref('<< c.Names.Intake >>') }}
    where
        {{ tidemark_arrivals_from(window.held_from) }}
        and _breaks_grain
<% if ledger.NotWaived %>
        and << ledger.NotWaived >>
<% endif %>
    group by << grain.GroupBy >>

),

final as (

    select
        << grain.Shown >>,
        _repeated_on,
        << grain.Text >>
        || ' breaks the grain: it came again on '
        || {{ tidemark_date_text('_repeated_on') }} || '.' as message
    from repeated_values

)

select * from final
