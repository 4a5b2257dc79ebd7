-- What became of the rows of each arrival date. No count is a remainder.

{{ config(materialized='view') }}
{% do tidemark_check_warehouse() %}

with

counts as (

    select
        _arrival_date as arrival_date,
        sum(row_count) as input_rows,
        sum(case when _is_accepted then row_count else 0 end) as accepted_rows,
        sum(case when _reasons is not null then row_count else 0 end)
            as quarantined_rows,
        sum(case when _is_duplicate then row_count else 0 end)
            as duplicate_rows,
        max(held_from) as held_from
    from {{ ref('<< c.Names.Ledger >>').render() }}
    where _state is null
    group by 1

),

final as (

    select
        arrival_date,
        {{ tidemark_cast('input_rows', 'integer') }} as input_rows,
        {{ tidemark_cast('accepted_rows', 'integer') }} as accepted_rows,
        {{ tidemark_cast('quarantined_rows', 'integer') }} as quarantined_rows,
        {{ tidemark_cast('duplicate_rows', 'integer') }} as duplicate_rows,
        coalesce(arrival_date >= held_from, false) as is_held
    from counts

)

select * from final
