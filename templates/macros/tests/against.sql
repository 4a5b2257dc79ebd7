{# Compares the latest final days of a model with another system's totals, or with
   tidemark_full_history all final days that either side has. pairs
   lists each measure's name and handle, with its column on both sides. The tolerance
   is an amount as SQL, or a share of their figure as a fraction. A gap is the sum of
   both sides with theirs negated, because subtracting decimals loses a digit on Spark. #}
{% macro tidemark_test_against(contract, model_name, theirs, their_day, pairs, tolerance=none, share=none) -%}
    {% set mart = tidemark_model_of(contract, model_name) -%}
    {% set recent = tidemark_recent(contract) -%}
    {% set last = ([recent.cutoff_day, recent.held_from] | min) - contract.final_after - 1 -%}
    {% set oldest = tidemark_earliest_day() if tidemark_flag_var('tidemark_full_history') else last + 1 - contract.reconcile_days -%}
    {% set first = [oldest, recent.floor + contract.days_ahead] | max -%}
    {% set day = tidemark_quote('day') -%}
    with both_sides as (
        select
            {{ mart.day }} as _day
            {%- for pair in pairs %},
            {{ tidemark_cast(pair.ours, 'decimal') }} as _gap_{{ pair.handle }},
            null as _their_{{ pair.handle }}
            {%- endfor %}
        from {{ ref(mart.name).render() }} as model_rows
        where {{ tidemark_between(mart.day, first, last) }}
        union all
        select
            {{ their_day }} as _day
            {%- for pair in pairs %},
            -{{ tidemark_cast(pair.theirs, 'decimal') }} as _gap_{{ pair.handle }},
            {{ tidemark_cast(pair.theirs, 'decimal') }} as _their_{{ pair.handle }}
            {%- endfor %}
        from {{ tidemark_queryable(theirs).render() }} as their_rows
        where {{ tidemark_between(their_day, first, last) }}
    ),

    day_totals as (
        select
            _day
            {%- for pair in pairs %},
            coalesce(sum(_gap_{{ pair.handle }}), 0) as _gap_{{ pair.handle }},
            coalesce(sum(_their_{{ pair.handle }}), 0) as _their_{{ pair.handle }}
            {%- endfor %}
        from both_sides
        where _day not in (
            select states.{{ day }}
            from {{ ref(contract.days).render() }} as states
            where states.model_name = '{{ mart.name }}' and (states.is_stale or states.is_held)
        )
        group by 1
    )

    select
        _day as {{ day }},
        {%- for pair in pairs %}
        _gap_{{ pair.handle }},
        _their_{{ pair.handle }},
        {%- endfor %}
        {{ tidemark_date_text('_day') }} || ' differs from the other system:'
        {%- for pair in pairs %}
        || {{ tidemark_text(' ' ~ pair.name ~ ' by ') }} || {{ tidemark_cast('_gap_' ~ pair.handle, 'string') }}
        {%- endfor %} as message
    from day_totals
    where
        {%- for pair in pairs %}
        {{ 'or ' if not loop.first else '' }}abs(_gap_{{ pair.handle }})
        {%- if share %} * {{ share[1] }} > abs(_their_{{ pair.handle }}) * {{ share[0] }}{% else %} > {{ tolerance }}{% endif %}
        {%- endfor %}
{%- endmacro %}
