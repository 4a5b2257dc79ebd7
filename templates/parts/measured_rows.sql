-- What each row adds to each measure.
measured_rows as (

    select
        << m.GroupColumns >>,
<% if m.HasPartials %>
        _arrival_date,
<% endif %>
        << m.RowItems >>
    from input_rows

),
