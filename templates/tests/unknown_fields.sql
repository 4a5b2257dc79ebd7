-- Returns each <% if c.Source.Payload %>key of a recent payload<% else %>source column<% endif %> that the contract does not know.
-- A new one is often the first sign that the grain has changed.

<% include "parts/test_config.sql" %>

<% include "parts/events.sql" %>
<% if c.Source.Payload %>
<% include "parts/payload.sql" %>
<% include "parts/window.sql" %>
{% set first_read = [window.first_day, window.readable] | max %}

with

source_rows as (

    select {{ tidemark_json_document(payload) }} as _document
    from {{ events.name }}
    where {{ tidemark_arrived(events, first_read, window.cutoff) }}

),

payload_rows as (

    select *
    from source_rows
    where {{ tidemark_json_kind('_document', []) }} = 'object'

),

payload_keys as (

    {{ tidemark_json_keys('payload_rows', '_document') }}

),

unknown_names as (

    select distinct _key as field_name
    from payload_keys
<% if c.KnownKeys %>
    where
        _key not in (
            << c.KnownKeys >>
        )
<% endif %>

),
<% else %>
{% set known = [
    << c.KnownColumns >>
] %}

with

unknown_names as (

    select {{ tidemark_cast('null', 'string') }} as field_name
    {% for name in tidemark_other_columns(events.relation, known) -%}
        union all
        select {{ tidemark_text(name) }} as field_name
    {% endfor %}

),
<% endif %>

final as (

    select
        field_name,
        'The contract does not know ' || field_name
        || '. Add it to fields, or to source.ignore.' as message
    from unknown_names
    where field_name is not null

)

select * from final
