-- One row for each key. A run replaces each day that gained or lost a row.
<< with .Table.ByRowOn >>
-- On the warehouses named here, it writes only the rows that differ.
{% set by_row = target.type in << texts . >> %}
<< end >>
<< include "config" .Table >>
<< include "contract" .Contract >>
{% set touched = tidemark_touched_days(contract) %}

with input_rows as (

    << if .From >>
    -- The rows of << .From.Name >> replace the stored rows of their keys.
    {{ tidemark_upserted(contract, touched, ref('<< .Contract.Published >>')) }}
    << else >>
    select *
    from {{ ref('<< .Contract.Published >>') }}
    << include "where" (.Reading "touched.rows") >>
    << end >>

)

{{ tidemark_versioned_rows('input_rows', contract, touched<< if .Table.ByRowOn >>, by_row<< end >>) }}
