-- Whether a view starts a session can depend on the day before, and the session
-- can run into the day after. Only its first 12 hours count, or a visitor who
-- never pauses would make it depend on any number of days.
with marked as (
    select
        visitor_id,
        view_id,
        viewed_at,
        _day,
        case
            when lag(viewed_at) over (partition by visitor_id order by viewed_at, view_id)
                >= viewed_at - interval '30' minute then 0
            else 1
        end as is_start
    from page_views
),

started as (
    select
        visitor_id,
        viewed_at,
        max(case when is_start = 1 then viewed_at end)
            over (partition by visitor_id order by viewed_at) as started_at,
        max(case when is_start = 1 then _day end)
            over (partition by visitor_id order by viewed_at) as session_date
    from marked
)

select session_date, visitor_id, started_at, max(viewed_at) as ended_at, count(*) as view_count
from started
where viewed_at < started_at + interval '12' hour
group by 1, 2, 3
