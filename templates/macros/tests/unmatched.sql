{# A row that lacks a value to match with is left to the field's own rules. #}
{% macro tidemark_test_unmatched(contract, name, staging) -%}
    {% set lookup = tidemark_named(contract.lookups, [name])[0] -%}
    {% set recent = tidemark_recent(contract) -%}
    {% set recent_rows -%}
        select * from {{ staging.render() }}
        where {{ tidemark_arrivals_from(recent.first_day - contract.days_ahead) }} and _day >= {{ tidemark_date(recent.first_day) }}
    {%- endset -%}
    select
        _day as {{ tidemark_quote('day') }},
        count(*) as unmatched_rows,
        {{ tidemark_date_text('_day') }} || ' has ' || {{ tidemark_cast('count(*)', 'string') }}
        || ' rows that match nothing in the lookup {{ name }}.' as message
    from ({{ tidemark_derived_rows(contract, lookup.needs + [lookup.fields[0].name], recent_rows) }}) as _rows
    where {{ lookup.hash }} is null and {{ lookup.match | map('first') | join(' is not null and ') }} is not null
    group by _day
{%- endmacro %}
