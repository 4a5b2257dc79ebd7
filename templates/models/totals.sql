<% if m.IsRunning %>
-- Totals to date. A new row rewrites its day and the later ones.
<% else %>
-- Totals by day. A run recomputes each day whose rows have changed, in full.
<% endif %>

<% include "parts/touched.sql" %>

with

<% if m.HasPartials %>
measured_rows as (

    select *
    from {{ ref('<< m.Partials >>') }}
    where {{ touched.rows }}

),
<% else %>
input_rows as (

    select *
    from {{ ref('<< c.Names.Published >>') }}
    where
        {{ touched.rows }}
        << m.AndWhere >>

),

<% include "parts/measured_rows.sql" %>
<% endif %>

day_versions as (

    {{ touched.versions }}

),

<% if m.FirstSeenItems %>
-- A distinct value counts on the first day that has it.
first_seen_rows as (

    select
        << m.GroupColumns >>,
        << m.FirstSeenItems >>
    from measured_rows

),

<% endif %>
day_totals as (

    select
        << m.GroupColumns >>,
        << m.TotalItems >>
    from <% if m.FirstSeenItems %>first_seen_rows<% else %>measured_rows<% endif %>
    group by << m.GroupBy >>

),

<% if m.IsRunning %>
running_totals as (

    select
        << m.GroupColumns >>,
        << m.RunningItems >>
    from day_totals

),

<% endif %>
versioned_totals as (

    select
        << m.Totals >>.*,
        day_versions._version
    from << m.Totals >>
    inner join day_versions on << m.Totals >>._day = day_versions._day

),

final as (

    select
        _day as << m.Day >>,
        << m.ResultItems >>,
        -- On one row of each day, so that comparing versions reads little.
        case
            when row_number() over (partition by _day order by _day) = 1
                then _version
        end as _version
    from versioned_totals

)

select * from final
