{# The steps to published_rows: the source's rows from an arrival date on,
   deduplicated together with the stored rows that can outrank them.

   A row that arrived too early to be on a recent day can only outrank others. Unless the
   caller needs_old_values, just its key and the columns that order it are read. Where that
   would be all of a large history, the intake's word is taken for which keys have lost to one. #}
{% macro tidemark_recomputed_rows(contract, recent, first_read, needs_history, owned, needs_old_values=true, shows_past=false) -%}
    {% set feed = tidemark_source_of(contract, recent.cutoff_day) -%}
    {% set intake = ref(contract.intake).render() -%}
    {% set redelivery = contract.redelivery -%}
    {% set names = ['_arrival_date', '_arrived_at', '_day', '_reasons'] + tidemark_columns(contract.fields)
        + (['_checksum'] if contract.keeps_versions else []) -%}
    {% set is_local = contract.same_day or (contract.keeps_versions and not (contract.sequence or needs_old_values)) -%}
    {% set trusts_verdicts = contract.hashes_keys and not (is_local or needs_old_values or tidemark_is_small(recent)) -%}
    {% set reach = none if needs_history else redelivery.dates if redelivery else 0 if is_local or trusts_verdicts else none -%}
    {% set found = ['_is_found'] if contract.keeps_versions else [] -%}
    {% set first_ahead = recent.first_day - contract.days_ahead -%}
    {% set first_stored = recent.floor if reach is none else first_ahead - reach -%}
    {% set is_narrow = first_stored < first_ahead and not (needs_old_values or contract.no_copy) -%}
    {% set earlier = [first_ahead if is_narrow else first_stored, first_read - 1] -%}
    {% set is_ranked = tidemark_is_ranked(contract) ~ ' and _sign is null' if contract.ranks_broken_rows
        else '(_is_accepted or _is_duplicate' ~ (' or _is_found)' if found else ')') -%}
    {% if found -%}
    {{ contract.stages.recent_versions(feed, recent, first_read, names, shows_past or needs_history or first_ahead < first_read) }},
    {%- else -%}
    {{ tidemark_judged_rows(feed, tidemark_arrived_since(feed, first_read, recent.cutoff)) }},
    {%- endif %}

    candidate_rows as (
        select
            {{ tidemark_list(names + found) }}
        from {{ 'recent_versions' if found else 'judged_rows' }}
        where {{ tidemark_is_ranked(contract) }}{{ ' and _arrival_date < ' ~ tidemark_date(recent.open_from) if contract.arrives_by_date else '' }}
        union all
        select
            {{ tidemark_list(names + found) }}
        from {{ tidemark_intake_table(contract, [earlier, [recent.open_from, recent.cutoff_day]]) }}
        where
            ({{ tidemark_between('_arrival_date', earlier[0], earlier[1]) }}{{ ' or ' ~ tidemark_arrivals_from(recent.open_from) if contract.arrives_by_date else '' }})
            and {{ is_ranked }}
        {%- if is_narrow %}
        {%- set ranking = tidemark_columns(tidemark_identity(contract) + contract.sequence) + found
            + ['_arrival_date', '_arrived_at'] + ([contract.event.column] if contract.same_day and found else []) + (['_reasons'] if contract.ranks_broken_rows else []) %}
        union all
        select
            {{ tidemark_stored_items(names + found, names | reject('in', ranking) | list) }}
        from {{ intake }}
        where {{ tidemark_between('_arrival_date', first_stored, first_ahead - 1) }} and {{ is_ranked }}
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
            ) = 1
            {%- if trusts_verdicts %} and {{ tidemark_key_hash(contract) }} not in (
                select _key_hash
                from {{ intake }}
                where {{ tidemark_between('_arrival_date', first_ahead, recent.held_from - 1) }} and (_is_accepted or _is_duplicate)
                group by _key_hash
                having count(case when _is_accepted then 1 end) = 0
            )
            {%- endif %} as _wins
            {%- endif %}
        from {{ contract.stages.truncated(contract, 'candidate_rows', names + found) if contract.truncates else 'candidate_rows' }}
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
