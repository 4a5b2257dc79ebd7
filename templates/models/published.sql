-- The accepted rows as they stood when the hold began. A correction that
-- arrives during a hold leaves the older version in place.

{{ config(materialized='view') }}
{% do tidemark_check_warehouse() %}

with

hold as (

    select coalesce(max(held_from), date '2159-12-31') as _published_before
    from {{ ref('<< c.Names.Ledger >>').render() }}

),

intake_rows as (

    select
        intake.*,
        hold._published_before
    from {{ ref('<< c.Names.Intake >>').render() }} as intake
    cross join hold

),

final as (

    select
        << c.PublishedItems >>
    from intake_rows
    where
        (_is_accepted or _is_duplicate)
<% if c.Delivery.DeleteWhen %>
        and not _is_delete
<% endif %>
        and _arrival_date < _published_before
        and (_replaced_on is null or _replaced_on >= _published_before)

)

select * from final
