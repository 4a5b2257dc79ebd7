-- The accepted rows, typed.

{{ config(materialized='view') }}
{% do tidemark_check_warehouse() %}

select
    << c.StagingItems >>
from {{ ref('<< c.Names.Intake >>').render() }}
where _is_accepted<% if c.Delivery.DeleteWhen %> and not _is_delete<% endif %>
