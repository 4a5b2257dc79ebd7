-- The rejected rows as they came, with every reason.

{{ config(materialized='view') }}
{% do tidemark_check_warehouse() %}

select
    << c.QuarantineItems >>
from {{ ref('<< c.Names.Intake >>').render() }}
where _reasons is not null
