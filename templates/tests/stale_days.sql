-- Returns each day that lags the published rows, as a lookback allows.

<% include "parts/test_config.sql" %>

{% set day = tidemark_quote('day') %}

select
    model_name,
    {{ day }},
    model_name || ' is stale on ' || {{ tidemark_date_text(day) }}
    || '. To catch up: dbt run --select ' || model_name
    || ' --vars "{tidemark_lookback_days: 99999}"' as message
from {{ ref('<< c.Names.Days >>') }}
where is_stale
