-- What the intake holds, by arrival date and day, and how much of it is
-- published. Models compare themselves with this small table to find the days
-- that they must recompute. Each run replaces it whole.

<% with table=c.LedgerTable %>
<% include "parts/config.sql" %>
<% endwith %>

{% set definition = '<< ledger.Definition >>' %}
{% set plan = tidemark_catch_up(
    ref('<< c.Names.Intake >>'), definition<% if c.Replaceable %>, whole=true<% endif %>
) %}

with

intake_rows as (

    select
        << ledger.RowItems >>
    from {{ ref('<< c.Names.Intake >>') }}
    where {{ plan.rewritten }} and (_checksum is not null or _state is not null)

),

counts as (

    select
        << ledger.Group >>,
        count(_checksum) as row_count,
        sum({{ tidemark_cast('_checksum', 'whole') }}) as checksums,
<% if not c.Replaceable %>
        sum({{ tidemark_cast('_checksum', 'whole') }} * weight) as contents,
<% endif %>
        min(_checksum) as least_checksum,
        count(case when breaks_grain then 1 end) as grain_breaks,
        coalesce(sum(amount), 0) as amount
    from intake_rows
    group by << ledger.GroupBy >>
<% if not c.Replaceable %>

    {% if is_incremental() -%}
        union all

        select
            << ledger.Group >>,
            row_count,
            checksums,
            contents,
            least_checksum,
            grain_breaks,
            amount
        from {{ this }}
        where {{ plan.kept }}
    {%- endif %}
<% endif %>

),

<% if ledger.HoldWhen %>
arrival_dates as (

    select
        _arrival_date,
        sum(row_count) as input_rows,
        sum(case when _reasons is not null then row_count else 0 end)
            as quarantined_rows,
        sum(amount) as input_amount,
        sum(case when _reasons is not null then amount else 0 end)
            as quarantined_amount,
        sum(grain_breaks) as grain_break_rows
    from counts
<% if ledger.NotWaived %>
    where
        << ledger.NotWaived >>
<% endif %>
    group by 1

),

hold as (

    select min(_arrival_date) as held_from
    from arrival_dates
    where
        << ledger.HoldWhen >>

),
<% else %>
-- This contract never holds publication.
hold as (

    select {{ tidemark_cast('null', 'date') }} as held_from

),
<% endif %>

held_counts as (

    select
        counts.*,
        hold.held_from,
        coalesce(hold.held_from, date '2159-12-31') as published_before
    from counts
    cross join hold

),

final as (

    select
        _arrival_date,
        _day,
        _is_accepted,
        _is_duplicate,
        _reasons,
        filters,
        has_versions,
        replaced_on,
        held_from,
        _state,
        {{ tidemark_cast('row_count', 'integer') }} as row_count,
        {{ tidemark_cast('checksums', 'whole') }} as checksums,
        cast(
            << ledger.Contents >>
            as {{ tidemark_type('whole') }}
        ) as contents,
        {{ tidemark_cast('least_checksum', 'integer') }} as least_checksum,
        {{ tidemark_cast('grain_breaks', 'integer') }} as grain_breaks,
        {{ tidemark_cast('amount', 'decimal') }} as amount,
<% if c.Replaceable %>
        -- A row stays published until one that is published replaces it.
        _reasons is null
        and _arrival_date < published_before
        and (replaced_on is null or replaced_on >= published_before)
            as is_published,
<% else %>
        _is_accepted and _arrival_date < published_before as is_published,
<% endif %>
        {{ tidemark_time(plan.cutoff) }} as cutoff,
        cast(
            coalesce(
                {{ tidemark_day_number('held_from') }}, {{ plan.cutoff_day }}
            )
            - << c.Time.FinalAfter >> as {{ tidemark_type('integer') }}
        ) as final_before,
        {{ tidemark_cast(<< ledger.Producer >>, 'string') }} as producer,
        {{ tidemark_cast(tidemark_text(definition), 'string') }} as _definition,
        date '2159-12-31' as _slot
    from held_counts

)

select * from final
