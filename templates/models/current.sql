-- One row for each key. A run replaces each day that gained or lost a row.

<% include "parts/touched.sql" %>
<% if m.From %>

{% set batch = ref('<< m.From.Name >>').render() %}
{% set upserted %}
    select
        << m.Day >> as _day,
        << c.RowColumns >>,
        _checksum
    from {{ this }} as previous_rows
    where
        {{ tidemark_among(<< m.DayArgument >>, touched.day_numbers) }}
        and not exists (
            select 1
            from {{ batch }} as offered
            where
                << m.SameKey >>
        )

    union all

    select
        << m.BatchDay >> as _day,
        << c.RowColumns >>,
        _checksum
    from {{ batch }}
    where
        {{ tidemark_among(<< m.BatchDayArgument >>, touched.day_numbers) }}
        << m.AndWhere >>
{% endset %}
{% set use_batch = tidemark_adds_up(upserted, touched) %}
{% set published = ref('<< c.Names.Published >>') %}
<% endif %>

with

input_rows as (

<% if m.From %>
    -- The batch replaces the stored rows of its keys. Where that would not be
    -- exact, as on a first build or after an erasure, the days are read whole.
    {% if use_batch -%}
        {{ upserted }}
    {%- else -%}
        select
            _day,
            << c.RowColumns >>,
            _checksum
        from {{ published }}
        where
            {{ touched.rows }}
            << m.AndWhere >>
    {%- endif %}
<% else %>
    select *
    from {{ ref('<< c.Names.Published >>') }}
    where
        {{ touched.rows }}
        << m.AndWhere >>
<% endif %>

),

day_versions as (

    {{ touched.versions }}

),

-- On one row of each day, so that comparing versions reads little.
versioned_rows as (

    select
        input_rows.*,
        day_versions._version
    from input_rows
    left join day_versions
        on
            input_rows._day = day_versions._day
            and input_rows._checksum = day_versions._least_checksum

),

final as (

    select
        _day as << m.Day >>,
        << c.RowColumns >>,
        _checksum,
<% if m.From %>
        _version,
        case
            when _version is not null
                then (
                    select max(offered._batch) as _batch
                    from {{ batch }} as offered
                )
        end as _batch
<% else %>
        _version
<% endif %>
    from versioned_rows

)

select * from final
