-- Returns one row while publication is held. The models hold by themselves;
-- this test is how a scheduler hears of it.

<% include "parts/test_config.sql" %>

<% include "parts/last.sql" %>

{% set ledger = ref('<< c.Names.Ledger >>') %}

select
    held_from,
    {{ tidemark_text(tidemark_hold_message(ledger)) }} as message
from {{ ledger }}
where _state is not null and held_from is not null
