{% macro tidemark_test_final_days(contract) -%}
    {% set recent = tidemark_recent(contract) -%}
    with changes as (
        select _day, _arrival_date as changed_on
        from {{ recent.ledger }}
        where _is_accepted or replaced_on > _arrival_date
        union all
        select _day, replaced_on as changed_on
        from {{ recent.ledger }}
        where replaced_on > _arrival_date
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
