<< if .Mart.IsCheckedByConservation >>
-- Returns the model's recent days that differ from a recomputation.
-- It adds up the partials, or reads the source if that has gained or lost rows.
<< else >>
-- Recomputes the model's recent days from the source, up to its cutoff, and
-- returns the days that differ in either direction.
<< end >>
<< include "test" . >>
<< with .Mart.Parts >>
{% set totals %}
    << include "aggregates" . >>
{% endset %}
<< end >>
<< range .Mart.MeasureSteps >>
{% set << .Name >> %}
    << include "added columns" .Added >>
{% endset %}
<< end >>

{{ tidemark_test_reconciliation(
    contract,
    '<< .Mart.Name >>'
    <<- if .Mart.Parts >>,
    totals
    <<- end >>
    <<- with .Mart.MeasureSteps >>,
    computed=[<< range $i, $_ := . >><< if $i >>, << end >><< .Name >><< end >>]
    <<- end >>
    <<- with .Mart.OwnedFields >>,
    owned=<< names . >>
    <<- end >>
    <<- if .Mart.IsCheckedByConservation >>,
    sums_partials=true
    <<- end >>
    <<- if eq .Severity "error" >>,
    skips_stale_days=true
    <<- end >>
) }}
