-- Recomputes the recent days of << m.Name >> from the source, up to
-- the model's cutoff, and returns the days that differ in either direction.

<% include "parts/test_config.sql" %>

<% include "parts/events.sql" %>
<% if c.Source.Payload %>
<% include "parts/payload.sql" %>
<% endif %>
<% include "parts/window.sql" %>
{% set checksum = '0' %}
{% set first_read = [window.first_day - << c.DaysAhead >>, window.readable] | max %}
<% if c.Source.Mutable %>
{% set arrived = tidemark_arrived(
    events, first_read, tidemark_never() * 86400000000
) %}
<% else %>
{% set arrived = tidemark_arrived(events, first_read, window.cutoff) %}
<% endif %>
{% set first_stored = << recon.FirstStored >> %}
<% if recon.OpensFromPartials %>
{% set last_partial = ([first_read, window.held_from] | min) - 1 %}
<% endif %>

with

<% include "parts/judge_rows.sql" %>

<% if c.Source.Mutable %>
-- The source no longer has the version of these keys that the model shows.
updated_keys as (

    select distinct
        << c.KeyColumns >>,
        true as _is_updated
    from judged_rows
    where
        _arrived_at > {{ tidemark_time(window.cutoff) }}
        or _arrival_date >= {{ tidemark_date(window.held_from) }}

),

stored_rows as (

    select intake.*
    from {{ ref('<< c.Names.Intake >>').render() }} as intake
    left join updated_keys
        << recon.UpdatedJoin >>
    where
        intake._checksum is not null
        and (
            intake._arrival_date < {{ tidemark_date(first_read) }}
            or updated_keys._is_updated
        )

),

candidate_rows as (

    select
        << recon.Columns >>
    from judged_rows
    where _arrived_at <= {{ tidemark_time(window.cutoff) }}

    union all

    select
        << recon.Columns >>
    from stored_rows

),
<% else %>
-- Rows from before the dates that are read here can outrank recent ones.
candidate_rows as (

    select
        << recon.Columns >>
    from judged_rows
    where _reasons is null

    union all

    select
        << recon.Columns >>
    from {{ ref('<< c.Names.Intake >>') }}
    where
        {{ tidemark_between('_arrival_date', first_stored, first_read - 1) }}
        and (_is_accepted or _is_duplicate)

),
<% endif %>

numbered_rows as (

    select
        *,
<% if c.RedeliveryMicros %>
        {{ tidemark_micros('_arrived_at') }} - max({{ tidemark_micros('_arrived_at') }}) over (
            partition by
                << c.KeyColumns >>
            order by
                << recon.BestFirst >>
            rows between unbounded preceding and 1 preceding
        ) as _since_last_copy
<% else %>
        row_number() over (
            partition by
                << c.KeyColumns >>
            order by
                << recon.BestFirst >>
        ) as _copy_number
<% endif %>
    from candidate_rows
    where _arrival_date < {{ tidemark_date(window.held_from) }}

),

published_rows as (

    select
        << recon.PublishedItems >>
    from numbered_rows
    where
        << recon.Published >>

),

input_rows as (

    select *
    from published_rows
    where
        << recon.InScope >>

),

<% if recon.OpensFromPartials %>
-- Older arrivals of older days come from the partials, to read no history.
day_parts as (

    select
        << m.GroupColumns >>,
        << recon.ExpectedParts >>
    from input_rows
    group by << m.GroupBy >>

    union all

    select
        << m.GroupColumns >>,
        << m.PartColumns >>
    from {{ ref('<< m.Partials >>') }}
    where
        {{ tidemark_between('_arrival_date', window.floor, last_partial) }}
        and _day < {{ tidemark_date(window.first_day) }}

),

<% endif %>
<% if m.IsRunning %>
recent_days as (

    select distinct _day as _until
    from << recon.ToDateFrom >>
    where _day >= {{ tidemark_date(window.first_day) }}

),

rows_to_date as (

    select
        << recon.ToDateFrom >>.*,
        recent_days._until,
        << recon.ToDateFrom >>._day = recent_days._until as _is_on_day
    from << recon.ToDateFrom >>
    cross join recent_days
    where << recon.ToDateFrom >>._day <= recent_days._until

),

<% endif %>
model_rows as (

    select * from {{ ref('<< m.Name >>').render() }}

),

both_sides as (

    select
        <% if m.IsRunning %>_until as <% endif %>_day,
        << recon.ExpectedItems >>,
        1 as _side
<% if m.IsRunning %>
    from rows_to_date
    group by << m.GroupBy >>
    having count(case when _is_on_day then 1 end) > 0
<% else %>
    from input_rows
<% if m.Measures %>
    group by << m.GroupBy >>
<% endif %>
<% endif %>

    union all

    select
        << m.Day >> as _day,
        << recon.Compared >>,
        -1 as _side
    from model_rows
    where << m.Day >> >= {{ tidemark_date(window.first_day) }}

),

differing_rows as (

    select
        _day,
        << recon.Compared >>,
        sum(_side) as _surplus
    from both_sides
    group by << recon.ComparedGroupBy >>
    having sum(_side) != 0

),

differing_days as (

    select
        _day,
        count(case when _surplus > 0 then 1 end) as missing_rows,
        count(case when _surplus < 0 then 1 end) as extra_rows
    from differing_rows
<% if test.Severity == "error" %>
    -- A day that a lookback has deferred is only warned of, by another test.
    where _day not in (
        select states._day
        from (
            {{ tidemark_day_states(
                << m.StateArguments >>
            ) }}
        ) as states
        where states.is_stale
    )
<% endif %>
    group by 1

),

final as (

    select
        _day as {{ tidemark_quote('day') }},
        missing_rows,
        extra_rows,
        {{ tidemark_date_text('_day') }} || ' differs from the source. '
        || {{ tidemark_repair(
            '<< c.Names.Intake >>', window, '_day', << c.DaysAhead >>, rebuild=true<% if m.IsRunning %>,
            to_date=true<% endif %>
        ) }} as message
    from differing_days

)

select * from final
