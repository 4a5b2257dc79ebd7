{% macro tidemark_test_repeats(contract, history=false) -%}
    {% set recent = tidemark_recent(contract) -%}
    {% set advice = (['If its copies are on two days, remove delivery.same_day.'] if contract.same_day else [])
        + (['Widen delivery.redelivery_within.'] if contract.redelivery else []) -%}
    with repeated_keys as (
        select {{ tidemark_columns(contract.key) | join(', ') }}
        from {{ tidemark_intake_table(contract, [[recent.floor if history else recent.first_day, recent.cutoff_day]]) }}
        where {{ tidemark_arrivals_from(recent.floor if history else recent.first_day) }} and _is_accepted
        group by {{ tidemark_positions(contract.key | length) }}
        having count(*) > 1
    )

    select
        {{ tidemark_list(tidemark_columns(contract.key)) }},
        {{ tidemark_describe_values(contract.key) }}
        || ' counts twice. {{ advice | join(' ') }}' as message
    from repeated_keys
{%- endmacro %}
