-- The lookup << .Name >> as this run found it, with any rows that have expired. All models
-- join this one copy, so their rows and their versions agree.
{% do tidemark_copy_config(<< if .HasOddNames >>odd_names=true<< end >>) %}
<< include "contract" .Contract >>

<< if .Ref >>
{{ tidemark_copy_lookup(contract, '<< .Name >>', ref(<< text .Ref >>)) }}
<< else >>
{{ tidemark_copy_lookup(contract, '<< .Name >>', source(<< text .Source >>, << text .Table >>)) }}
<< end >>
