<< if .Window >>
-- Totals over << .Window >> days. A new row rewrites each day whose window holds it.
<< else if eq .Kind "running" >>
-- Totals to date. A new row rewrites its << .Period >> and the later ones.
<< else if .AsOf >>
-- Totals by << .Period >> as reported: only rows that arrived within << .AsOf >> days of its end count.
<< else >>
-- Totals by << .Period >>. A run recomputes each << .Period >> whose rows have changed, in full.
<< end >>
<< include "config" .Table >>
<< include "contract" .Contract >>
{% set touched = tidemark_touched_days(contract) %}

<< $with := "with " >>
<< if .Input.Steps >>
<< $with = "" >>
with << include "input steps" .Input >>

<< end >>
<< if .Window >>
<< $with >>window_rows as (

    select
        *,
        _day = _until as _is_on_day
    << include "from" .Input >>
    {{ tidemark_join_windows(contract, touched) }}
    << if .Input.HasWhere >>
    << include "where" .Input >>
    << end >>

),

<< $with = "" >>
<< else if .FirstSeenParts >>
<</* DuckDB cannot partition a window by a condition that may stop for an overflow, so that gets a step. */>>
<< with .FirstSeenConditions >>
<< $with >>flagged_rows as (

    select
        *
        <<- range . >>,
        case
            when
                << include "counted" . >>
                then 1
        end as _counts_<< .Handle >>
        <<- end >>
    << include "from" $.Input >>
    << if $.Input.HasWhere >>
    << include "where" $.Input >>
    << end >>

),

<< $with = "" >>
<< end >>
-- A distinct value counts on the first day that has it.
<< $with >>first_seen_rows as (

    select
        *
        <<- range .FirstSeenParts >>,
        row_number() over (
            partition by
                << range $.By >>
                << column .Name >>,
                << end >>
                << if .IsConditional >>
                _counts_<< .Handle >>,
                << end >>
                << if eq .Field.Type "float" >>
                <</* BigQuery cannot partition a window by a float. */>>
                {{ tidemark_cast(<< (column .Field.Name).Jinja >>, 'string') }}
                << else >>
                << column .Field.Name >>
                << end >>
            order by _day
        ) = 1 as _first_<< .Handle >>
        <<- end >>
    << if .FirstSeenConditions >>
    from flagged_rows
    << else >>
    << include "from" .Input >>
    << if .Input.HasWhere >>
    << include "where" .Input >>
    << end >>
    << end >>

),

<< $with = "" >>
<< end >>
<< $with >>day_totals as (

    select
        << if .Window >>
        _until as _day,
        << else if .HasPeriod >>
        {{ tidemark_period_start('_day', '<< .Period >>') }} as _day,
        << else >>
        _day,
        << end >>
        << range .By >>
        << column .Name >>,
        << end >>
        << if .SumsPartials >>
        << range $i, $_ := .Parts >>
        << include "combined" . >> as << .Column >><< comma $i $.Parts >>
        << end >>
        << else if .FirstSeenParts >>
        << include "aggregates" .PartsCountingFirstSeen >>
        << else >>
        << include "aggregates" .Parts >>
        << end >>
    << if .Window >>
    from window_rows
    << else if .FirstSeenParts >>
    from first_seen_rows
    << else >>
    << include "from" .Input >>
    << if .Input.HasWhere >>
    << include "where" .Input >>
    << end >>
    << end >>
    group by << positions 1 .By >>
    << if .Window >>
    having count(case when _is_on_day then 1 end) > 0
    << end >>

<< if .IsCumulative >>
),

running_totals as (

    select
        _day,
        << range .By >>
        << column .Name >>,
        << end >>
        << range $i, $_ := .Parts >>
        << include "combined" . >> over (
            << if $.By >>
            partition by << range $j, $_ := $.By >><< if $j >>, << end >><< column .Name >><< end >>
            << end >>
            order by _day
        ) as << .Column >><< comma $i $.Parts >>
        << end >>
    from day_totals

<< end >>
<< with .MeasureSteps >>
),

measured_totals as (

    {{ tidemark_measured('<< $.TotalsStep >>', touched.mart) }}

<< range . >>
),

<< include "step" . >>

<< end >>
<< end >>
)

{{ tidemark_versioned('<< .LastStep >>', touched) }}
