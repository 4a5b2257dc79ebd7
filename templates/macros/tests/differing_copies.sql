{% macro tidemark_test_differing_copies(contract) -%}
    {% set recent = tidemark_recent(contract) -%}
    {% set key = tidemark_columns(contract.key) -%}
    {#- What copies share when nothing but their contents ranks them. -#}
    {% set tied = (key + (
        tidemark_columns(contract.sequence) or (['_arrived_at'] if contract.replaceable else [])
    )) | unique | list -%}
    {% set day = ['_event_day'] if contract.same_day else [] -%}
    with distinct_copies as (
        select distinct
            {%- if day %}
            {{ tidemark_event_day(contract, reads_event=true) }} as _event_day,
            {%- endif %}
            {{ tidemark_list((tied + tidemark_columns(contract.fields)) | unique | list) }}
        from {{ tidemark_intake_table(contract, [[recent.first_day, recent.cutoff_day]]) }}
        where {{ tidemark_arrivals_from(recent.first_day) }} and (_is_accepted or _is_duplicate)
    ),

    differing_keys as (
        select {{ (tied + day) | join(', ') }}
        from distinct_copies
        group by {{ tidemark_positions((tied + day) | length) }}
        having count(*) > 1
    )

    select distinct
        {{ tidemark_list(key) }},
        {{ tidemark_describe_values(contract.key) }}
        || ' arrived with different contents.' as message
    from differing_keys
{%- endmacro %}
