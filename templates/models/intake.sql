-- Every row of the source up to the cutoff: typed, judged and deduplicated.
-- A run replaces whole arrival dates, from that of the last cutoff on.

<% with table=c.IntakeTable %>
<% include "parts/config.sql" %>
<% endwith %>

<% include "parts/events.sql" %>
<% if c.Source.Payload %>
<% include "parts/payload.sql" %>
<% endif %>
<% include "parts/checksum.sql" %>
{% set read = tidemark_plan_read(
    << c.ReadArguments >>
) %}
{% set arrived = read.arrived %}

with

<% include "parts/judge_rows.sql" %>

<% if c.Replaceable %>
<% include "parts/replace.sql" %>
<% else %>
<% include "parts/keep_first.sql" %>
<% endif %>
<% if c.FlagItems %>
flagged_rows as (

    select
        *,
        << c.FlagItems >>
    from << c.BeforeFlags >>

),

<% endif %>
<% if c.Replaceable %>
changed_dates as (

    select distinct _arrival_date
    from << c.LastVerdictStep >>
    where
        << c.Changed >>

),

<% endif %>
-- The intake's state, and a row for each date that may have lost all its own.
marker_rows as (

    {{ read.markers }}

),

final as (

    select
        << c.WrittenItems >>,
        {{ tidemark_cast('null', 'string') }} as _state,
        {{ tidemark_cast('null', 'string') }} as _definition
    from << c.LastVerdictStep >>
<% if c.Replaceable %>
    where
        _arrival_date in (
            select changed._arrival_date from changed_dates as changed
        )
<% elif c.OnViolation.KeepFor %>

    {% if is_incremental() -%}
        union all

        -- Dates whose raw values have just expired.
        select
            << c.ExpiredItems >>,
            null as _state,
            null as _definition
        from {{ this }}
        where {{ read.expiring }}
    {%- endif %}
<% endif %>

    union all

    select
        << c.MarkerItems >>,
        _state,
        _definition
    from marker_rows

)

select * from final
