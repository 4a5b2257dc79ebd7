<</* A condition, one clause to a line. Where it does not hold, it is false or null. */>>
<< define "condition" >>
<< range $i, $_ := clauses . >>
<< if $i >>and << end >><< include "clause" . >>
<< end >>
<< end >>

<< define "clause" >>
<< if .SQL >>
<< lines .SQL >>
<< else if not .Listed >>
<< .Column >> is << if .Not >>not << end >>null
<< else if .MatchesNull >>
(
    << .Column >> is null
    or << include "listed" . >>
)
<< else >>
<< include "listed" . >>
<< end >>
<< end >>

<< define "listed" >>
<< if eq (len .Listed) 1 >>
<< .Column >> << if .Not >>!<< end >>= << literal (index .Listed 0) >>
<< else >>
<< .Column >> << if .Not >>not << end >>in (
    << range $i, $_ := .Listed >>
    << literal . >><< comma $i $.Listed >>
    << end >>
)
<< end >>
<< end >>
