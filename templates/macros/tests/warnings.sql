{% macro tidemark_test_warnings(contract) -%}
    {% set recent = tidemark_recent(contract) -%}
    select
        _arrival_date as arrival_date,
        _warnings as reasons,
        count(*) as warned_rows,
        'Rows that arrived on ' || {{ tidemark_date_text('_arrival_date') }}
        || ' and were kept despite ' || _warnings
        || ': ' || {{ tidemark_cast('count(*)', 'string') }} || '.' as message
    from {{ ref(contract.intake).render() }}
    where
        {{ tidemark_arrivals_from(recent.first_day) }}
        and _is_accepted
        and _warnings is not null
    group by 1, 2
{%- endmacro %}
