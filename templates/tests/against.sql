-- Compares the latest final days of a model with another system's totals, and
-- returns those that differ. A missing day counts as zero. With
-- tidemark_full_history it compares all final days.
<< test_header(test) >>

<% with against=test.Contract.Reconcile.Against %>
{{ tidemark_test_against(
    contract,
    '<< against.Model.Name >>',
    <% if against.Ref %>
    theirs=ref(<< against.Ref|text >>),
    <% else %>
    theirs=source(<< against.Source|text >>, << against.Table|text >>),
    <% endif %>
    their_day=<< against.Day|column|jinja >>,
    pairs=[
        <% for pair in test.Pairs %>
        {
            'name': << pair.Measure.Name|text >>,
            'handle': '<< pair.Handle >>',
            'ours': << pair.Measure.Name|column|jinja >>,
            'theirs': << pair.Column|column|jinja >>
        },
        <% endfor %>
    ],
    <% if against.Relative %>
    share=<< against.Tolerance|fraction >>
    <% else %>
    tolerance=<< against.Tolerance|literal|jinja >>
    <% endif %>
) }}
<% endwith %>
