<% with lookup=c.CopyLookup %>
<% include "parts/lookup.sql" %>
<% endwith %>

deduplicated_rows as (

    select
        *,
<% if c.RedeliveryMicros %>
        _reasons is null and (
            _previous_copy is null
            or {{ tidemark_micros('_arrived_at') }}
            - {{ tidemark_micros('_previous_copy') }} > << c.RedeliveryMicros >>
        ) as _is_accepted,
        _previous_copy is not null
        and _reasons is null
        and {{ tidemark_micros('_arrived_at') }}
        - {{ tidemark_micros('_previous_copy') }} <= << c.RedeliveryMicros >>
            as _is_duplicate
<% else %>
        _reasons is null and _previous_copy is null as _is_accepted,
        _reasons is null and _previous_copy is not null as _is_duplicate
<% endif %>
    from compared_copy

),

<% for lookup in c.GroupLookups %>
<% include "parts/lookup.sql" %>

<% endfor %>
