-- A row with no arrival time is never read, and one stamped in the future
-- waits for that time. Returns how many there are.

<% include "parts/test_config.sql" %>

<% include "parts/events.sql" %>
<% if c.Source.Partition %>
<% include "parts/window.sql" %>
<% endif %>
{% set margin = << c.SafetyMicros >> %}
{% set latest = tidemark_bound(
    tidemark_iso_time(tidemark_now() + margin + 1), events.is_datetime
) %}
{% set earliest = tidemark_bound(
    tidemark_iso_time(tidemark_dawn() * 86400000000), events.is_datetime
) %}

with

source_rows as (

    select
        case
            when {{ events.arrival }} >= {{ latest }}
                then 'an arrival time in the future'
            else 'no arrival time'
        end as problem
    from {{ events.name }}
    where
        (
            {{ events.arrival }} is null
            or {{ events.arrival }} < {{ earliest }}
            or {{ events.arrival }} >= {{ latest }}
        )
<% if c.Source.Partition %>
        and {{ tidemark_partitions_between(
            events,
            window.first_day * 86400000000,
            tidemark_never() * 86400000000
        ) }}
<% endif %>
        {% if var('tidemark_now', none) is none -%}
            -- Rows go on arriving while dbt runs.
            and not coalesce(
                {{ tidemark_column_micros(events.arrival) }} between 0
                and {{ tidemark_micros('current_timestamp') }} + {{ margin }},
                false
            )
        {%- endif %}

),

final as (

    select
        problem,
        count(*) as row_count,
        'Source rows with ' || problem || ': '
        || {{ tidemark_cast('count(*)', 'string') }} || '.' as message
    from source_rows
    group by 1

)

select * from final
