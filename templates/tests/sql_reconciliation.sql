-- Runs the model's select for all its recent days at once, and returns the
-- days that differ in either direction.
<< include "contract" .Contract >>
{{ config(severity='<< .Severity >>', tags=contract.tags) }}
{% set mart = << include "sql record" . >> %}
{% set chosen = tidemark_recent_in_reach(mart) %}

<< include "sql inputs" . >>

_selected as (

-- noqa: disable=all
<< .Text >>
-- noqa: enable=all

)

{{ tidemark_test_sql_reconciliation('_selected', mart, chosen) }}
