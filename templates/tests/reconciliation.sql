<% if test.Mart.IsCheckedByConservation %>
-- Returns the model's recent days that differ from a recomputation.
-- It adds up the partials, or reads the source if that has gained or lost rows.
<% else %>
-- Recomputes the model's recent days from the source, up to its cutoff, and
-- returns the days that differ in either direction.
<% endif %>
<< test_header(test) >>
<% if test.Mart.Parts %>
{% set totals %}
    << aggregates(test.Mart.Parts) >>
{% endset %}
<% endif %>
<% for step in test.Mart.MeasureSteps %>
{% set << step.Name >> %}
    << added_columns(step.Added) >>
{% endset %}
<% endfor %>

{{ tidemark_test_reconciliation(
    contract,
    '<< test.Mart.Name >>'
    <%- if test.Mart.Parts %>,
    totals
    <%- endif %>
    <%- if test.Mart.MeasureSteps %>,
    computed=[<% for step in test.Mart.MeasureSteps %><< step.Name >><< forloop|comma:" " >><% endfor %>]
    <%- endif %>
    <%- if test.Mart.OwnedFields %>,
    owned=<< test.Mart.OwnedFields|names >>
    <%- endif %>
    <%- if test.Mart.IsCheckedByConservation %>,
    sums_partials=true
    <%- endif %>
    <%- if test.Severity == "error" %>,
    skips_stale_days=true
    <%- endif %>
) }}
