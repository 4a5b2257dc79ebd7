-- One row for each version of a key. A run replaces each day that has a
-- version of a key whose versions have changed.
<< include "config" .Table >>
<< include "contract" .Contract >>
{% set touched = tidemark_touched_days(contract) %}

with stored_rows as (

    select *
    from {{ ref('<< .Contract.Relation "intake" >>') }}
    where {{ touched.rows }}

),

input_rows as (

    {{ tidemark_history('stored_rows', contract, touched.mart) }}

<< $last := "input_rows" >>
<< range .HistorySteps >>
),

<< include "step" . >>

<< $last = .Name >>
<< end >>
<< if .Where >>
),

model_rows as (

    select *
    from << $last >>
    where
        << include "condition" .Where >>

<< $last = "model_rows" >>
<< end >>
)

{{ tidemark_versioned_history('<< $last >>', contract, touched) }}
