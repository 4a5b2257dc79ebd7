-- Every row of the source up to the cutoff: typed, judged and deduplicated.
-- A run replaces whole arrival dates, from that of the watermark on. The types
-- and rules are in the contract's file among the macros.
<< table_config(contract.IntakeTable) >>
<< set_contract(contract) >>
{% set run = tidemark_plan_intake(contract) %}

with {{ tidemark_rows_of_run(run) }},

{{ tidemark_keep_<% if contract.Replaceable %>best<% else %>first<% endif %>(contract, run) }}
