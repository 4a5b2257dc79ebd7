-- Input = accepted + quarantined + duplicates, against the source's own count
-- and checksum. Returns the arrival dates that do not add up.
<% if test.CheckedMarts %>
-- In the same read of the source, it checks the partials of the models below.
<% endif %>
<% if test.SharesCopies %>
-- It also returns repeated and differing copies<% if not test.Contract.Source.NoCopy %>, except among the newest rows<% endif %>.
<% endif %>
<< test_header(test) >>
<% if test.CheckedMarts %>
{% set checked = [] %}
<% for model in test.CheckedMarts %>

{% set totals %}
    << aggregates(model.Parts) >>
{% endset %}
{% do checked.append(('<< model.Name >>', totals)) %}
<% endfor %>
<% endif %>

{{ tidemark_test_conservation(contract
    <%- if test.ReadsHistory %>, history=true<% endif %>
    <%- if test.CheckedMarts %>, partials=checked<% endif %>
    <%- if test.SharesCopies %>, checks_copies=true<% endif %>) }}
