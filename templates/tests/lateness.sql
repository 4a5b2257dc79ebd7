-- Returns each recent arrival date with rows later than time.late_within.

<% include "parts/test_config.sql" %>

<% include "parts/window.sql" %>

select
    _arrival_date as arrival_date,
    count(*) as late_rows,
    'Rows later than promised on ' || {{ tidemark_date_text('_arrival_date') }}
    || ': ' || {{ tidemark_cast('count(*)', 'string') }} || '.' as message
from {{ ref('<< c.Names.Intake >>') }}
where
    {{ tidemark_arrivals_from(window.first_day) }}
    and _is_accepted
    and << c.IsLate >>
group by 1
