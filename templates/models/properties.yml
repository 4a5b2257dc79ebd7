version: 2

models:
<< range $i, $_ := . >>
<< if $i >>

<< end >>
  - name: << .Name >>
    description: << .Description >>
    config:
      << lines .Config >>
    << with .Tests >>
    << lines . >>
    << end >>
    << if .Columns >>
    columns:
      << range .Columns >>
      - name: << .Name >>
        description: << .Description >>
        << with .Own >>
        << lines . >>
        << end >>
      << end >>
    << end >>
<< end >>
