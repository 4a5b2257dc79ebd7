<</* A condition, one clause to a line. Where it does not hold, it is false or null. */>>
<< define "condition" >>
<< range $i, $_ := clauses . >>
<< if $i >>and << end >><< include "clause" . >>
<< end >>
<< end >>

<< define "clause" >>
<< if not .Listed >>
<< column .Field.Name >> is << if .Not >>not << end >>null
<< else if .MatchesNull >>
(
    << column .Field.Name >> is null
    or << include "listed" . >>
)
<< else >>
<< include "listed" . >>
<< end >>
<< end >>

<< define "listed" >>
<< if eq (len .Listed) 1 >>
<< column .Field.Name >> << if .Not >>!<< end >>= << literal (index .Listed 0) >>
<< else >>
<< column .Field.Name >> << if .Not >>not << end >>in (
    << range $i, $_ := .Listed >>
    << literal . >><< comma $i $.Listed >>
    << end >>
)
<< end >>
<< end >>
