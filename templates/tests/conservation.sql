-- Input = accepted + quarantined + duplicates, against the source's own count
-- and checksum. Returns the arrival dates that do not add up.
<< if .CheckedMarts >>
-- From the same read of the source, it recomputes the partials of the models below.
<< end >>
<< if .SharesCopies >>
-- It also returns the repeated and differing copies<< if not .Contract.Source.NoCopy >> that are too old for their own tests<< end >>.
<< end >>
<< include "test" . >>
<< with .CheckedMarts >>
{% set partials = [] %}
<< range . >>

{% set totals %}
    << include "aggregates" .Parts >>
{% endset %}
{% do partials.append(('<< .Name >>', totals)) %}
<< end >>
<< end >>

{{ tidemark_test_conservation(contract
    <<- if .ReadsHistory >>, history=true<< end >>
    <<- if .CheckedMarts >>, partials=partials<< end >>
    <<- if .SharesCopies >>, checks_copies=true<< end >>) }}
