-- This is DuckDB's SQL: each warehouse unnests in its own way.
select
    _day as event_date,
    basket_id,
    item ->> 'sku' as sku,
    cast(item ->> 'quantity' as bigint) as quantity
from baskets
cross join unnest(json_extract(items, '$[*]')) as elements (item)
