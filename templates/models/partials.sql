<< if .SumsPartials >>
-- A model's totals for each arrival date. A late row then costs a sum of these
-- few rows, and no second read of its whole day.
<< else >>
-- What a model's rows look up, for each arrival date. It tells which days
-- a changed lookup affects.
<< end >>
<< include "config" .PartialsTable >>
<< include "contract" .Contract >>
<< if not (.Contract.Model .Name) >>
{% do contract.models.append(<< include "model record" . >>) %}
<< end >>
{% set plan = tidemark_plan_partials(contract) %}

<< if .PartialsInput.Steps >>
with << include "input steps" .PartialsInput >>

arrival_totals as (
<< else >>
with arrival_totals as (
<< end >>

    select
        _arrival_date,
        _day,
        << range .Groups >>
        << column .Name >>,
        << end >>
        << if .Lookups >>
        {{ tidemark_partial_counts(contract) }}<< if .SumsPartials >>,<< end >>
        << end >>
        << if .SumsPartials >>
        << include "aggregates" .Parts >>
        << end >>
    << include "from" .PartialsInput >>
    << if .PartialsInput.HasWhere >>
    << include "where" .PartialsInput >>
    << end >>
    group by << positions 2 .Groups >>

)

{{ tidemark_partials('arrival_totals', plan) }}
