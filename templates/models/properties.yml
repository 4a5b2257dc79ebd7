version: 2

models:
<< range $i, $_ := . >>
<< if $i >>

<< end >>
  - name: << .Name >>
    description: << .Description >>
    config:
      << lines .Config >>
    << if .Columns >>
    columns:
      << range .Columns >>
      - name: << .Name >>
        description: << .Description >>
      << end >>
    << end >>
<< end >>
