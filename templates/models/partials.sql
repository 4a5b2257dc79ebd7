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
    from << if .Contract.Source.NoCopy >>{{ tidemark_intake_table(contract, plan.ranges) }}<< else >>{{ ref('<< .Contract.Relation "intake" >>') }}<< end >>
    << include "where" (.Reading "plan.rows") >>
    group by << positions 2 .By >>

)

{{ tidemark_partials('arrival_totals', plan) }}
