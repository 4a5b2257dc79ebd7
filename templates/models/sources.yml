version: 2

sources:
  - name: << .Name >>
    << if .Database >>
    database: << .Database >>
    << end >>
    schema: << .Schema >>
    tables:
      - name: << .Table >>
        description: << .Description >>
