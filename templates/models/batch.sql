-- The rows that a consumer does not have yet. A run with nothing new leaves
-- the last batch in place, so a consumer may read a batch twice.

<% with table=m.Table %>
<% include "parts/config.sql" %>
<% endwith %>

{% set batch = tidemark_next_batch(
    << m.BatchArguments >>
) %}

with

input_rows as (

    {{ batch.note }}
    select *
    from {{ ref('<< c.Names.Intake >>') }}
    where
        {{ batch.rows }}
        << m.AndWhereOrDeleted >>

),

final as (

    select
        _day as << m.Day >>,
        << c.RowItems >>,
        _checksum,
        <% if c.Delivery.DeleteWhen %>_is_delete<% else %>false<% endif %> as _is_deleted,
        {{ tidemark_cast(tidemark_text(batch.mark), 'string') }} as _batch,
        {{ tidemark_cast(tidemark_text(invocation_id), 'string') }} as _version,
        date '2159-12-31' as _slot
    from input_rows

)

select * from final
