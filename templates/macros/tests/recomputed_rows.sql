{# The steps to published_rows: the source's rows from an arrival date on,
   deduplicated together with the stored rows that can outrank them.

   A row that arrived too early to be on a recent day can only outrank others. Unless the
   caller needs_old_values, just its key and the columns that order it are read. #}
{% macro tidemark_recomputed_rows(contract, recent, first_read, needs_history, owned, needs_old_values=true) -%}
    {% set feed = tidemark_source_of(contract, recent.cutoff_day) -%}
    {% set intake = ref(contract.intake).render() -%}
    {% set redelivery = contract.redelivery -%}
    {% set names = ['_arrival_date', '_arrived_at', '_day', '_reasons'] + tidemark_columns(contract.fields) -%}
    {% set columns = tidemark_list(names) -%}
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
        {%- set first_ahead = recent.first_day - contract.days_ahead %}
        {%- set first_stored = recent.floor if reach is none else first_ahead - reach %}
        {%- set is_narrow = first_stored < first_ahead and not (needs_old_values or contract.no_copy) %}
        {%- set earlier = [first_ahead if is_narrow else first_stored, first_read - 1] %}
        from {{ tidemark_intake_table(contract, [earlier, [recent.open_from, recent.cutoff_day]]) }}
        where
            ({{ tidemark_between('_arrival_date', earlier[0], earlier[1]) }}{{ ' or ' ~ tidemark_arrivals_from(recent.open_from) if contract.arrives_by_date else '' }})
            and (_is_accepted or _is_duplicate)
        {%- if is_narrow %}
        {%- set ranking = tidemark_columns(tidemark_identity(contract) + contract.sequence)
            + ['_arrival_date', '_arrived_at'] + ([contract.event.column] if contract.same_day and contract.has_deletes else []) %}
        union all
        select
            {{ tidemark_stored_items(names, names | reject('in', ranking) | list) }}
        from {{ intake }}
        where {{ tidemark_between('_arrival_date', first_stored, first_ahead - 1) }} and (_is_accepted or _is_duplicate)
        {%- endif %}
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
