-- Compares the latest final days of << against.Model >> with another
-- system's totals, and returns those that differ. A missing day counts as zero.

<% include "parts/test_config.sql" %>

<% include "parts/window.sql" %>
{% set day = tidemark_quote('day') %}
{% set until = ([window.cutoff_day, window.held_from] | min) - << c.Time.FinalAfter >> %}
{% set first = [until - << c.Reconcile.Days >>, window.floor + << c.DaysAhead >>] | max %}

with

our_rows as (

    select * from {{ ref('<< against.Model >>').render() }}

),

their_rows as (

    select * from {{ << against.Relation >>.render() }}

),

both_sides as (

    select
        << against.OurItems >>
    from our_rows
    where {{ tidemark_between(<< against.OurDay >>, first, until - 1) }}

    union all

    select
        << against.TheirItems >>
    from their_rows
    where {{ tidemark_between(<< against.TheirDay >>, first, until - 1) }}

),

day_totals as (

    select
        _day,
        << against.TotalItems >>
    from both_sides
    where
        _day not in (
            select states.{{ day }}
            from {{ ref('<< c.Names.Days >>').render() }} as states
            where
                states.model_name = '<< against.Model >>'
                and (states.is_stale or states.is_held)
        )
    group by 1

),

final as (

    select
        _day as {{ day }},
        << against.Gaps >>,
        {{ tidemark_date_text('_day') }} || ' differs from the other system:'
        << against.Message >>
    from day_totals
    where
        << against.Differs >>

)

select * from final
