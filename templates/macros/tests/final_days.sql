{% macro tidemark_test_final_days(contract) -%}
    {% set recent = tidemark_recent(contract) -%}
    with changes as (
        {%- if contract.mutable %}
        -- An update is no news here, unless it adds a key to a day or takes one away.
        select case when side = 1 then _day else _previous_day end as _day, _arrival_date as changed_on
        from (
            select
                _arrival_date,
                _day,
                lag(_day) over (
                    partition by {{ tidemark_columns(contract.key) | join(', ') }}
                    order by _arrived_at, case when _is_accepted then 1 else 0 end, _checksum
                ) as _previous_day
            from {{ ref(contract.intake).render() }}
            where {{ tidemark_arrivals_from(recent.floor) }} and {{ tidemark_all_present(contract.key) }}
        ) as _versions
        cross join (select 1 as side union all select 2 as side) as _sides
        where _day is distinct from _previous_day
        {%- else %}
        select _day, _arrival_date as changed_on
        from {{ recent.ledger }}
        where _is_accepted or replaced_on > _arrival_date
        union all
        select _day, replaced_on as changed_on
        from {{ recent.ledger }}
        where replaced_on > _arrival_date
        {%- endif %}
    )

    select
        _day as {{ tidemark_quote('day') }},
        max(changed_on) as last_changed_on,
        {{ tidemark_date_text('_day') }} || ' was final, and changed on '
        || {{ tidemark_date_text('max(changed_on)') }} || '.' as message
    from changes
    where
        changed_on >= {{ tidemark_date(recent.first_day) }}
        and {{ tidemark_day_number('changed_on') }} - {{ tidemark_day_number('_day') }} > {{ contract.final_after }}
    group by _day
{%- endmacro %}
