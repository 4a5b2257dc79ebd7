-- Input = accepted + quarantined + duplicates, against the source's own count
-- and checksum. Returns the arrival dates that do not add up.
<< if .CheckedMarts >>
-- In the same read of the source, it checks the partials of the models below.
<< end >>
<< if .SharesCopies >>
-- It also returns repeated and differing copies<< if not .Contract.Source.NoCopy >>, except among the newest rows<< end >>.
<< end >>
<< include "test" . >>
<< with .CheckedMarts >>
{% set checked = [] %}
<< range . >>

{% set totals %}
    << include "aggregates" .Parts >>
{% endset %}
{% do checked.append(('<< .Name >>', totals)) %}
<< end >>
<< end >>

{{ tidemark_test_conservation(contract
    <<- if .ReadsHistory >>, history=true<< end >>
    <<- if .CheckedMarts >>, partials=checked<< end >>
    <<- if .SharesCopies >>, checks_copies=true<< end >>) }}
