{{ config(
    severity='<< test.Severity >>',
    << test.Options >>
) }}
