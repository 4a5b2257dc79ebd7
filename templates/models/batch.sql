-- The rows that a consumer does not have yet. A run with nothing new leaves
-- the last batch in place, so a consumer may read a batch twice.
<< include "config" .Table >>
<< include "contract" .Contract >>
{% set batch = tidemark_plan_batch(contract) %}

with input_rows as (

    select *
    from << if .Contract.Source.NoCopy >>{{ tidemark_intake_table(contract, batch.ranges) }}<< else >>{{ ref('<< .Contract.Relation "intake" >>') }}<< end >>
    << if and .Where .Contract.Delivery.DeleteWhen >>
    where
        {{ batch.rows }}
        and (
            -- A delete marker lacks the fields that the condition tests.
            _is_delete
            or (
                << include "condition" .Where >>
            )
        )
    << else >>
    << include "where" .Input >>
    << end >>

)

{{ tidemark_batch_rows('input_rows', contract, batch) }}
