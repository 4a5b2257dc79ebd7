-- A model's totals for each arrival date. A late row then costs a sum of these
-- few rows, and no second read of its whole day.
<< include "config" .PartialsTable >>
<< include "contract" .Contract >>
{% set plan = tidemark_plan_partials(contract) %}

with arrival_totals as (

    select
        _arrival_date,
        << include "groups" . >>
        << include "aggregates" .Parts >>
    from {{ ref('<< .Contract.Relation "intake" >>') }}
    << include "where" (.Reading "plan.rows") >>
    group by << positions 2 .By >>

)

{{ tidemark_partials('arrival_totals', plan) }}
