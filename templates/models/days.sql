-- Whether each day of each model is stale, held or final. It is worked out
-- when read, so a day turns final without being rewritten.

{{ config(materialized='view') }}
{% do tidemark_check_warehouse() %}

{% set ledger = ref('<< c.Names.Ledger >>') %}

<% for m in c.DayModels %>
<% if not forloop.First %>

union all

<% endif %>
select
    {{ tidemark_cast("'<< m.Name >>'", 'string') }} as model_name,
    _day as {{ tidemark_quote('day') }},
    is_stale,
    is_held,
    is_final
from (
    {{ tidemark_day_states(
        << m.StateArguments >>
    ) }}
) as states
<% empty %>
select
    filters as model_name,
    _day as {{ tidemark_quote('day') }},
    false as is_stale,
    false as is_held,
    false as is_final
from {{ ledger.render() }}
where false
<% endfor %>
