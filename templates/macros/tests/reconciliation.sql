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

{# The steps to published_rows: the source's rows from an arrival date on,
   deduplicated together with the stored rows that can outrank them. #}
{% macro tidemark_recomputed_rows(contract, recent, first_read, needs_history, owned) -%}
    {% set feed = tidemark_source_of(contract, recent.cutoff_day) -%}
    {% set intake = ref(contract.intake).render() -%}
    {% set redelivery = contract.redelivery -%}
    {% set columns = tidemark_list(['_arrival_date', '_arrived_at', '_day', '_reasons'] + tidemark_columns(contract.fields)) -%}
    {% set reach = none if needs_history else redelivery.dates if redelivery else 0 if contract.same_day else none -%}
    {% set until = tidemark_never() * tidemark_day_length() if contract.mutable else recent.cutoff -%}
    {{ tidemark_judged_rows(feed, tidemark_arrived_since(feed, first_read, until)) }},

    {% if contract.mutable -%}
    -- The source no longer has the version of these keys that the model shows.
    updated_keys as (
        select distinct {{ tidemark_columns(contract.key) | join(', ') }}, true as _is_updated
        from judged_rows
        where _arrived_at > {{ tidemark_time(recent.cutoff) }} or _arrival_date >= {{ tidemark_date([recent.held_from, recent.open_from] | min) }}
    ),

    stored_rows as (
        select intake.*
        from {{ intake }} as intake
        left join updated_keys on {{ tidemark_same('intake', 'updated_keys', contract.key) }}
        where
            intake._checksum is not null
            and (intake._arrival_date < {{ tidemark_date(first_read) }} or updated_keys._is_updated)
    ),

    {% endif -%}
    candidate_rows as (
        select
            {{ columns }}
        from judged_rows
        where {{ '_arrived_at <= ' ~ tidemark_time(recent.cutoff) if contract.mutable else '_reasons is null' }}
        {%- if contract.arrives_by_date %} and _arrival_date < {{ tidemark_date(recent.open_from) }}{% endif %}
        union all
        select
            {{ columns }}
        {%- if contract.mutable %}
        from stored_rows
        {%- else %}
        from {{ intake }}
        where
            ({{ tidemark_between(
                '_arrival_date',
                recent.floor if reach is none else recent.first_day - contract.days_ahead - reach,
                first_read - 1
            ) }}{{ ' or ' ~ tidemark_arrivals_from(recent.open_from) if contract.arrives_by_date else '' }})
            and (_is_accepted or _is_duplicate)
        {%- endif %}
    ),

    {% set copies -%}
        partition by {{ tidemark_columns(tidemark_identity(contract)) | join(', ') }}
        order by
            {{ tidemark_list(tidemark_best_first(contract)) }}
    {%- endset -%}
    numbered_rows as (
        select
            *,
            {%- if redelivery %}
            coalesce({{ tidemark_micros('_arrived_at') }} - max({{ tidemark_micros('_arrived_at') }}) over (
                {{ copies }}
                rows between unbounded preceding and 1 preceding
            ) > {{ redelivery.micros }}, true) as _wins
            {%- else %}
            row_number() over (
                {{ copies }}
            ) = 1 as _wins
            {%- endif %}
        from candidate_rows
        where _arrival_date < {{ tidemark_date(recent.held_from) }}
    ),

    -- Delete markers and quarantined versions have no day.
    published_rows as (
        select
            *
            {%- for field in owned %},
            {%- set group = tidemark_named(contract.fields, field.per) %}
            not ({{ tidemark_all_present(group) }}) or row_number() over (
                partition by {{ tidemark_columns(group) | join(', ') }}
                order by
                    {{ tidemark_list(tidemark_arrival_order(contract)) }}
            ) = 1 as _owns_{{ field.handle }}
            {%- endfor %}
        from numbered_rows
        where _wins and _day is not null
    )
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
