<< if eq .Kind "running" >>
-- Totals to date. A new row rewrites its day and the later ones.
<< else >>
-- Totals by day. A run recomputes each day whose rows have changed, in full.
<< end >>
<< include "config" .Table >>
<< include "contract" .Contract >>
{% set touched = tidemark_touched_days(contract) %}

<< if .FirstSeenParts >>
-- A distinct value counts on the first day that has it.
with first_seen_rows as (

    select
        *
        <<- range .FirstSeenParts >>,
        row_number() over (
            partition by
                << range $.By >>
                << column .Name >>,
                << end >>
                << if .IsConditional >>
                case
                    when
                        << include "counted" . >>
                        then 1
                end,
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
    from {{ ref('<< .Contract.Published >>') }}
    << include "where" (.Reading "touched.rows") >>

),

<< end >>
<< if not .FirstSeenParts >>with << end >>day_totals as (

    select
        << include "groups" . >>
        << if .HasPartials >>
        << range $i, $_ := .Parts >>
        << include "combined" . >> as << .Column >><< comma $i $.Parts >>
        << end >>
    from {{ ref('<< .PartialsName >>') }}
    where {{ touched.rows }}
        << else if .FirstSeenParts >>
        << include "aggregates" .PartsCountingFirstSeen >>
    from first_seen_rows
        << else >>
        << include "aggregates" .Parts >>
    from {{ ref('<< .Contract.Published >>') }}
    << include "where" (.Reading "touched.rows") >>
        << end >>
    group by << positions 1 .By >>

<< if eq .Kind "running" >>
),

running_totals as (

    select
        << include "groups" . >>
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
)

{{ tidemark_versioned('<< if eq .Kind "running" >>running<< else >>day<< end >>_totals', touched) }}
