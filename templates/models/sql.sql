-- The rows of the select. The table under this view also has a row for each
-- day's version, so that a day with no rows is not recomputed on every run.
{% do tidemark_view_config() %}
{% do tidemark_guard_view(<< sql_record(model) >>) %}

select *
from {{ ref('<< model.StoredName >>').render() }}
where _version is null
