<# The start of every test. A test of all history is off unless a var asks for it. #>
<% macro test_header(test) %>
<< set_contract(test.Contract) >>
<% if test.ReadsHistory %>
{{ config(
    severity='<< test.Severity >>',
    tags=contract.tags + ['tidemark_history'],
    enabled=tidemark_flag_var('tidemark_full_history')
) }}
<% else %>
{{ config(severity='<< test.Severity >>', tags=contract.tags) }}
<% endif %>
<% endmacro %>
