source_rows as (

    select
        << c.SourceItems >>,
<% if c.Source.Payload %>
        {{ payload }} as _payload,
        {{ tidemark_json_document(payload) }} as _document,
<% endif %>
        {{ events.arrived_at }} as _arrived_at,
        {{ events.arrival_date }} as _arrival_date,
        {{ checksum }} as _checksum
    from {{ events.name }}
    where {{ arrived }}

),

<% for step in c.ReadingSteps %>
<< step.Name >> as (

    select
        *,
        << step.Items >>
    from << step.From >>

),

<% endfor %>
-- Each broken rule adds its reason, in sorted order.
checked_rows as (

    select
        *,
        nullif(substr(
            << c.Reasons >>,
            2
        ), '') as _reasons
    from << c.LastReadingStep >>

),

-- A valid row keeps its typed values, and a quarantined row its raw ones.
judged_rows as (

    select
        << c.JudgedItems >>
    from checked_rows

),
