-- The accepted rows, typed.

{{ config(materialized='view') }}

select
    << c.StagingItems >>
from {{ ref('<< c.Names.Intake >>').render() }}
where _is_accepted<% if c.Delivery.DeleteWhen %> and not _is_delete<% endif %>
