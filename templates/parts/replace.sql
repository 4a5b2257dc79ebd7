-- A new row can replace a copy from any date, so all rows are ranked again.
all_rows as (

    select
        << c.JudgedColumns >>,
        << c.NoStoredVerdicts >>,
        true as _is_new
    from judged_rows

    {% if is_incremental() -%}
        union all

        select
            << c.JudgedColumns >>,
            << c.StoredVerdicts >>,
            false as _is_new
        from {{ this }}
        where {{ read.kept }} and _checksum is not null
    {%- endif %}

),

-- When the first copy arrived that ranks above this one.
ranked_rows as (

    select
        *,
        min(_arrived_at) over (
            partition by
                << c.CopyPartition >>
            order by
                << c.BestFirst >>,
                _stored_replaced_at desc nulls first
            rows between unbounded preceding and 1 preceding
        ) as _better_copy_at,
        count(*) over (
            partition by
                << c.CopyPartition >>
        ) as _copy_count
    from all_rows

),

replaced_rows as (

    select
        *,
        _reasons is null and _better_copy_at is null as _is_accepted,
        _reasons is null and _better_copy_at is not null as _is_duplicate,
        _reasons is null and _copy_count > 1 as _has_versions,
        case
            when _reasons is null and _better_copy_at is not null
                then greatest(_better_copy_at, _arrived_at)
        end as _replaced_at
    from ranked_rows

),

deduplicated_rows as (

    select
        *,
        {{ tidemark_local_date('_replaced_at', events.zone) }} as _replaced_on
    from replaced_rows

),

<% if c.Grain.Unique or c.Owners %>
grouped_rows as (

    select
        *,
<% for owner in c.Owners %>
        -- The date from which no earlier row of its group is accepted.
        coalesce(max(coalesce(_replaced_on, date '2159-12-31')) over (
            partition by
                << owner.Partition >>
            order by
                << c.ArrivalOrder >>,
                _replaced_at asc nulls last
            rows between unbounded preceding and 1 preceding
        ), _arrival_date) as _first_<< owner.Name >>_from<% if c.Grain.Unique or not forloop.Last %>,<% endif %>
<% endfor %>
<% if c.Grain.Unique %>
        lag(_arrival_date) over (
            partition by
                << c.GrainPartition >>
            order by
                << c.ArrivalOrder >>
        ) as _previous_grain
<% endif %>
    from deduplicated_rows

),

<% endif %>
