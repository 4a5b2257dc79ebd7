{% macro tidemark_test_arrival_times(contract) -%}
    {% set feed = tidemark_source_of(contract) -%}
    {% set recent = tidemark_recent(contract) -%}
    {% set margin = contract.safety * 1000000 -%}
    {% set latest = tidemark_bound(tidemark_iso_time(tidemark_now() + margin + 1), feed.is_datetime) -%}
    {% set earliest = tidemark_bound(tidemark_iso_time(tidemark_earliest_day() * tidemark_day_length()), feed.is_datetime) -%}
    with source_rows as (
        select
            case
                when {{ contract.arrival }} >= {{ latest }} then 'an arrival time in the future'
                else 'no arrival time'
            end as problem
        from {{ feed.name }}
        where
            ({{ contract.arrival }} is null or {{ contract.arrival }} < {{ earliest }} or {{ contract.arrival }} >= {{ latest }})
            {%- if contract.partition %}
            and {{ tidemark_partitioned_in(feed, recent.first_day * tidemark_day_length(), tidemark_never() * tidemark_day_length()) }}
            {%- endif %}
            {%- if var('tidemark_now', none) is none %}
            -- Rows go on arriving while dbt runs.
            and not coalesce(
                {{ tidemark_column_micros(contract.arrival) }} between 0 and {{ tidemark_micros('current_timestamp') }} + {{ margin }},
                false
            )
            {%- endif %}
    )

    select
        problem,
        count(*) as row_count,
        'Source rows with ' || problem || ': ' || {{ tidemark_cast('count(*)', 'string') }} || '.' as message
    from source_rows
    group by 1
{%- endmacro %}
