-- The rows that a consumer does not have yet. A run with nothing new leaves
-- the last batch in place, so a consumer may read a batch twice.
<< table_config(model.Table) >>
<< set_contract(model.Contract) >>
{% set batch = tidemark_plan_batch(contract) %}

with input_rows as (

    select *
    from <% if model.Contract.Source.NoCopy %>{{ tidemark_intake_table(contract, batch.ranges) }}<% else %>{{ ref('<< model.Contract.Intake >>') }}<% endif %>
    <% if model.Where and model.Contract.Delivery.DeleteWhen %>
    where
        {{ batch.rows }}
        and (
            -- A delete marker lacks the fields that the condition tests.
            _is_delete
            or (
                << all_clauses(model.Where) >>
            )
        )
    <% else %>
    << where_clause(model.Input) >>
    <% endif %>

)

{{ tidemark_batch_rows('input_rows', contract, batch) }}
