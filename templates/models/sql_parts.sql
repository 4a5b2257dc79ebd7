<</* Pieces that a kind: sql model shares with its test and with c_days. */>>

<< define "sql record" >>
tidemark_sql_model(
    '<< .Name >>', '<< .Definition >>',
    day=<< (column .Day).Jinja >>,
    inputs=[
        << range .Inputs >>
        << if .AllRows >>
        tidemark_sql_input(
            tidemark_contract_<< .Name >>(),
            << range .Reach >>
            << . >>,
            << end >>
            mart=<< include "model record" .AllRows >>
        ),
        << else >>
        tidemark_sql_input(tidemark_contract_<< .Name >>()<< range .Reach >>, << . >><< end >>),
        << end >>
        << end >>
    ]
    <<- with .Inherit >>,
    inherit=<< include "inheritance" . >>
    <<- end >>
)
<< end >>

<</* The inputs as steps, with the rows that `chosen` names. */>>
<< define "sql inputs" >>
<< range $i, $_ := .Inputs >>
<< if not $i >>with << end >><< column .Name >> as (

    {{ tidemark_input_rows(mart, '<< .Name >>', chosen, '<< .Staging >>') }}

),

<< end >>
<< end >>
