{% set events = tidemark_source(
    << c.SourceArguments >>
) %}
