<</* The start of every test. A test of all history is off unless a var asks for it. */>>
<< define "test" >>
<< include "contract" .Contract >>
<< if .ReadsHistory >>
{{ config(
    severity='<< .Severity >>',
    tags=contract.tags + ['tidemark_history'],
    enabled=tidemark_flag_var('tidemark_full_history')
) }}
<< else >>
{{ config(severity='<< .Severity >>', tags=contract.tags) }}
<< end >>
<< end >>
