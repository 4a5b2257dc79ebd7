-- The lookup << lookup.Name >> as this run found it, with any rows that have expired. All models
-- join this one copy, so their rows and their versions agree.
{% do tidemark_copy_config(<% if lookup.HasOddNames %>odd_names=true<% endif %>) %}
<< set_contract(lookup.Contract) >>

<% if lookup.Ref %>
{{ tidemark_copy_lookup(contract, '<< lookup.Name >>', ref(<< lookup.Ref|text >>)) }}
<% else %>
{{ tidemark_copy_lookup(contract, '<< lookup.Name >>', source(<< lookup.Source|text >>, << lookup.Table|text >>)) }}
<% endif %>
