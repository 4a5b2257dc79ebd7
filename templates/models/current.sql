-- One row for each key. A run replaces each day that gained or lost a row.
<% if model.Table.ByRowOn %>
-- On the warehouses named here, it writes only the rows that differ.
{% set by_row = target.type in << model.Table.ByRowOn|texts >> %}
<% endif %>
<< table_config(model.Table) >>
<< set_contract(model.Contract) >>
{% set touched = tidemark_touched_days(contract) %}

<% set last = "input_rows" %>
<% if model.Input.Steps %>
<% set last = "model_rows" %>
with << input_steps(model.Input) >>

model_rows as (
<% else %>
with input_rows as (
<% endif %>

    <% if model.From %>
    -- The rows of << model.From.Name >> replace the stored rows of their keys.
    {{ tidemark_upserted(contract, touched, ref('<< model.Contract.Published >>')) }}
    <% else %>
    select *
    << from_clause(model.Input) >>
    <% if model.Input.HasWhere %>
    << where_clause(model.Input) >>
    <% endif %>
    <% endif %>

)

{{ tidemark_versioned_rows('<< last >>', contract, touched<% if model.Table.ByRowOn %>, by_row<% endif %>) }}
