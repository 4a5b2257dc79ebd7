-- Returns each day that has recently gained or lost a row though it was old
-- enough to be final. Whoever relied on its figure needs to know.

<% include "parts/test_config.sql" %>

<% include "parts/window.sql" %>

with

changes as (

    select
        _day,
        _arrival_date as changed_on
    from {{ ledger }}
    where _is_accepted or replaced_on > _arrival_date

    union all

    select
        _day,
        replaced_on as changed_on
    from {{ ledger }}
    where replaced_on > _arrival_date

),

changed_days as (

    select
        _day,
        max(changed_on) as last_changed_on
    from changes
    where
        changed_on >= {{ tidemark_date(window.first_day) }}
        and {{ tidemark_day_number('changed_on') }}
        - {{ tidemark_day_number('_day') }} > << c.Time.FinalAfter >>
    group by 1

),

final as (

    select
        _day as {{ tidemark_quote('day') }},
        last_changed_on,
        {{ tidemark_date_text('_day') }} || ' was final, and changed on '
        || {{ tidemark_date_text('last_changed_on') }} || '.' as message
    from changed_days

)

select * from final
