-- Runs the model's select for all its recent days at once, and returns the
-- days that differ in either direction.
<< set_contract(model.Contract) >>
{{ config(severity='<< model.Severity >>', tags=contract.tags) }}
{% set mart = << sql_record(model) >> %}
{% set chosen = tidemark_recent_in_reach(mart) %}

<< sql_inputs(model) >>

_selected as (

-- noqa: disable=all
<< model.Text >>
-- noqa: enable=all

)

{{ tidemark_test_sql_reconciliation('_selected', mart, chosen) }}
