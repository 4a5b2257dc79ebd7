-- Returns each <% if test.Contract.Source.Payload %>key of a recent payload<% else %>source column<% endif %> that the contract does not know.
-- A new one is often the first sign that the grain has changed.
<< test_header(test) >>

{{ tidemark_test_unknown_<% if test.Contract.Source.Payload %>keys<% else %>columns<% endif %>(contract, known=[
    <% for name in test.Contract.KnownNames %>
    << name|text >>,
    <% endfor %>
]) }}
