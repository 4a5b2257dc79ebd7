-- The rows of the select. The table under this view also has a row for each
-- day's version, so that a day with no rows is not recomputed on every run.
{% do tidemark_view_config() %}
{% do tidemark_guard_view(<< include "sql record" . >>) %}

select *
from {{ ref('<< .StoredName >>').render() }}
where _version is null
