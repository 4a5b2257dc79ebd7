<% with table=m.Table %>
<% include "parts/config.sql" %>
<% endwith %>

{% set touched = tidemark_touched_days(
    << m.TouchedArguments >>
) %}
