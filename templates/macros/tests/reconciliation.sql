{# Recomputes the recent days of a model, and returns those that differ. It reads
   values as the intake does, and from there takes a route of its own: one pass over
   the source's rows, with no stored verdicts or versions.

   totals aggregates rows into the parts of the model's measures, and owned names
   the `per` fields that it uses. A day that a lookback has deferred is left to
   another test if skips_stale_days, so that it only warns. #}
{% macro tidemark_test_reconciliation(contract, model_name, totals=none, owned=[], skips_stale_days=false) -%}
    {% set mart = tidemark_model_of(contract, model_name) -%}
    {% set recent = tidemark_recent(contract) -%}
    {% set first_read = [recent.first_day - contract.days_ahead, recent.readable] | max -%}
    {% set is_running = mart.kind == 'running' -%}
    {% set needs_history = owned or (is_running and not (mart.partials and contract.redelivery)) -%}
    {% set compared = mart.by + tidemark_columns(mart.measures) if totals else tidemark_row_columns(contract) -%}
    with {{ tidemark_recomputed_rows(contract, recent, first_read, needs_history, tidemark_named(contract.fields, owned)) }},

    input_rows as (
        select *
        from published_rows
        where
            {%- if not is_running %}
            _day >= {{ tidemark_date(recent.first_day) }}
            {%- elif mart.partials %}
            -- A recent arrival of an old day is in every later total.
            (_day >= {{ tidemark_date(recent.first_day) }} or _arrival_date >= {{ tidemark_date(first_read) }})
            {%- else %}
            _day is not null
            {%- endif %}
            {%- if mart.where %}
            and {{ mart.where }}
            {%- endif %}
    ),

    {% if is_running -%}
    {{ tidemark_recomputed_running_totals(mart, totals, recent, first_read) }},

    {% elif totals -%}
    day_totals as (
        select
            {{ tidemark_list(['_day'] + mart.by + [totals | trim]) }}
        from input_rows
        group by {{ tidemark_positions(1 + (mart.by | length)) }}
    ),

    {% endif -%}
    both_sides as (
        select
            _day,
            {%- for column in (mart.by if totals else tidemark_row_items(contract)) %}
            {{ column }},
            {%- endfor %}
            {%- for measure in mart.measures %}
            {{ tidemark_result(measure) }} as {{ measure.column }},
            {%- endfor %}
            1 as _side
        from {{ 'day_totals' if totals else 'input_rows' }}
        union all
        select
            {{ mart.day }} as _day,
            {{ tidemark_list(compared) }},
            -1 as _side
        from {{ ref(mart.name).render() }} as model_rows
        where {{ mart.day }} >= {{ tidemark_date(recent.first_day) }}
    ),

    differing_rows as (
        select _day, sum(_side) as _surplus
        from both_sides
        group by _day, {{ compared | join(', ') }}
        having sum(_side) != 0
    )

    select
        _day as {{ tidemark_quote('day') }},
        count(case when _surplus > 0 then 1 end) as missing_rows,
        count(case when _surplus < 0 then 1 end) as extra_rows,
        {#- A total to date can differ because of any earlier day. #}
        {{ tidemark_date_text('_day') }} || ' differs from the source. ' || {{ tidemark_reread_command(
            contract, recent, tidemark_date(recent.first_day) if is_running else '_day', contract.days_ahead, rebuild='_day'
        ) }} as message
    from differing_rows
    {%- if skips_stale_days %}
    where _day not in (
        select states._day
        from ({{ tidemark_day_states(tidemark_counts(contract.ledger), ref(mart.name), mart.definition, mart.filter, is_running) }}) as states
        where states.is_stale
    )
    {%- endif %}
    group by _day
{%- endmacro %}

{# The steps to day_totals for a running model: each recent day is joined to all
   the days up to it. Older arrivals of older days come from the partials if there
   are any, so that the test reads no history. #}
{% macro tidemark_recomputed_running_totals(mart, totals, recent, first_read) -%}
    {% set group = ['_day'] + mart.by -%}
    {% set parts = tidemark_parts(mart) -%}
    {% set step = 'day_parts' if mart.partials else 'input_rows' -%}
    {% if mart.partials -%}
    day_parts as (
        select
            {{ tidemark_list(group + [totals | trim]) }}
        from input_rows
        group by {{ tidemark_positions(group | length) }}
        union all
        select
            {{ tidemark_list(group + tidemark_columns(parts)) }}
        from {{ ref(mart.partials).render() }}
        where
            {{ tidemark_between('_arrival_date', recent.floor, ([first_read, recent.held_from] | min) - 1) }}
            and _day < {{ tidemark_date(recent.first_day) }}
    ),

    {% endif -%}
    rows_to_date as (
        select {{ step }}.*, recent_days._until, {{ step }}._day = recent_days._until as _is_on_day
        from {{ step }}
        cross join (
            select distinct _day as _until from {{ step }} where _day >= {{ tidemark_date(recent.first_day) }}
        ) as recent_days
        where {{ step }}._day <= recent_days._until
    ),

    day_totals as (
        select
            {{ tidemark_list(['_until as _day'] + mart.by) }}
            {%- for part in (parts if mart.partials else []) %},
            {{ part.function }}({{ tidemark_sortable(part.column) if part.type == 'string' else part.column }}) as {{ part.column }}
            {%- else %},
            {{ totals | trim }}
            {%- endfor %}
        from rows_to_date
        group by {{ tidemark_positions(group | length) }}
        having count(case when _is_on_day then 1 end) > 0
    )
{%- endmacro %}
