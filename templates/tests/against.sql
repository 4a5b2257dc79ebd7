-- Compares the latest final days of a model with another system's totals, and
-- returns those that differ. A missing day counts as zero. With
-- tidemark_full_history it compares all final days.
<< include "test" . >>

<< with .Contract.Reconcile.Against >>
{{ tidemark_test_against(
    contract,
    '<< .Model.Name >>',
    << if .Ref >>
    theirs=ref(<< text .Ref >>),
    << else >>
    theirs=source(<< text .Source >>, << text .Table >>),
    << end >>
    their_day=<< (column .Day).Jinja >>,
    pairs=[
        << range $i, $_ := .Measures >>
        {
            'name': << text .Measure.Name >>,
            'handle': '<< handle .Measure.Name $i >>',
            'ours': << (column .Measure.Name).Jinja >>,
            'theirs': << (column .Column).Jinja >>
        },
        << end >>
    ],
    << if .Relative >>
    share=<< fraction .Tolerance >>
    << else >>
    tolerance=<< (literal .Tolerance).Jinja >>
    << end >>
) }}
<< end >>
