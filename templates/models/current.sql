-- One row for each key. A run replaces each day that gained or lost a row.
<< with .Table.ByRowOn >>
-- On the warehouses named here, it writes only the rows that differ.
{% set by_row = target.type in << texts . >> %}
<< end >>
<< include "config" .Table >>
<< include "contract" .Contract >>
{% set touched = tidemark_touched_days(contract) %}

<< $last := "input_rows" >>
<< if .Input.Steps >>
<< $last = "model_rows" >>
with << include "input steps" .Input >>

model_rows as (
<< else >>
with input_rows as (
<< end >>

    << if .From >>
    -- The rows of << .From.Name >> replace the stored rows of their keys.
    {{ tidemark_upserted(contract, touched, ref('<< .Contract.Published >>')) }}
    << else >>
    select *
    << include "from" .Input >>
    << if .Input.HasWhere >>
    << include "where" .Input >>
    << end >>
    << end >>

)

{{ tidemark_versioned_rows('<< $last >>', contract, touched<< if .Table.ByRowOn >>, by_row<< end >>) }}
