-- The totals of << m.Name >> for each arrival date. A late row then
-- costs a sum of these few rows, and no second read of its whole day.

<% with table=m.PartialsTable %>
<% include "parts/config.sql" %>
<% endwith %>

{% set plan = tidemark_catch_up(
    ref('<< c.Names.Intake >>'), '<< m.Definition >>', partials=true
) %}

with

input_rows as (

    select *
    from {{ ref('<< c.Names.Intake >>') }}
    where
        {{ plan.rewritten }}
        and _is_accepted
        << m.AndWhere >>

),

<% include "parts/measured_rows.sql" %>

-- The table's state, and a row for each date that may have lost all its own.
marker_rows as (

    {{ plan.markers }}

),

final as (

    select
        _arrival_date,
        << m.GroupColumns >>,
        << m.TotalItems >>,
        {{ tidemark_cast('null', 'string') }} as _state,
        {{ tidemark_cast('null', 'string') }} as _definition
    from measured_rows
    group by << m.PartialsGroupBy >>

    union all

    select
        _arrival_date,
        << m.MarkerItems >>,
        _state,
        _definition
    from marker_rows

)

select * from final
