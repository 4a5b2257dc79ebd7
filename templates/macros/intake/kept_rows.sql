{# The stored rows that stay on a date which is read again, though the source lacks them. #}

{# The steps from judged_rows to kept_rows. A vanished key gets a delete marker: a copy of
   its last version with _is_found, which arrives at the cutoff. #}
{% macro tidemark_kept_rows(plan) -%}
    {% set contract, comparison = plan.feed.contract, plan.comparison -%}
    {% set columns = tidemark_carried_columns(contract, plan.retired) -%}
    {% set read = tidemark_within('_arrival_date', plan.read) -%}
    {% if comparison is none -%}
    -- No stored row stays on the dates that this run reads.
    kept_rows as (
        select *{{ ', false as _is_found' if contract.keeps_versions else '' }} from judged_rows
    )
    {%- else -%}
    {% set marker = {
        '_arrival_date': tidemark_date(plan.cutoff_day), '_arrived_at': tidemark_time(plan.cutoff),
        '_checksum': tidemark_checksum(plan.cutoff, ['_checksum']), '_is_delete': 'false'
    } -%}
    -- The source's rows beside the stored ones.
    both_sides as (
        {{ tidemark_source_side(columns, '_side' if plan.rejudge else '1') }}
        {%- if not plan.is_total %}
        union all
        {{ tidemark_stored_side(contract, this, columns, comparison, plan.missing) }}
        {#- A reread is how a hold is lifted, so it forgets the broken rows that have been mended in place. #}
        {%- if contract.mutable and plan.kind == 'reread' %} and (_reasons is null or _arrival_date < {{ tidemark_date(comparison.asked) }}){% endif %}
        {%- if plan.rejudge %} and not ({{ tidemark_within('_arrival_date', plan.rejudge) }}){% endif %}
        {%- endif %}
        {%- if plan.rejudge and '_is_found' not in plan.missing %}
        union all
        {{ contract.stages.markers(plan, columns) }}
        {%- endif %}
    ),

    {{ contract.stages.match(contract, plan.cutoff) }},

    -- The source's rows and the stored ones that stay{{ ', and a marker for each key that has vanished' if contract.keeps_versions else '' }}.
    kept_rows as (
        select
            {{ tidemark_list(columns + (['coalesce(_is_found, false) as _is_found'] if contract.keeps_versions else [])) }}
        from matched_rows
        where case
            when _side = 1 then {{ read }} and _arrived_at <= {{ tidemark_time(plan.cutoff) }}
            when {{ read }} then _stays and _arrival_date <= {{ tidemark_date(plan.cutoff_day + 1) }}
            else _side = 0
        end
        {%- if contract.keeps_versions %}
        union all
        select
            {%- for column in columns %}
            {{ column if column in tidemark_columns(contract.fields) else marker.get(column, 'null') ~ ' as ' ~ column }},
            {%- endfor %}
            true as _is_found
        from matched_rows as _vanished
        where
            _has_vanished
            and _vanished._arrival_date >= {{ tidemark_date(comparison.first) }}
            and _vanished._arrived_at <= {{ tidemark_time(plan.cutoff) }}
        {%- endif %}
    )
    {%- endif %}
{%- endmacro %}

{% macro tidemark_source_side(columns, side='1') -%}
    select
        {{ tidemark_list(columns) }},
        {{ side }} as _side,
        false as _is_found,
        false as _is_kept,
        false as _is_beaten,
        false as _is_settled
    from judged_rows
{%- endmacro %}

{# The stored rows of a comparison. One _is_kept if its date is not followed and the source has nothing in its
   place: a row of that arrival, and unless it is quarantined of that key and sequence, valid or not and input
   or not. One _is_settled if it does not stand, and whatever replaced it may be out of sight. One _is_beaten
   if it lost on arrival, to a version on an earlier date that nobody will look at. #}
{% macro tidemark_stored_side(contract, table, columns, comparison, missing=[]) -%}
    {% set keeps = comparison.first < comparison.follows_from -%}
    {% set settles = comparison.seen[0][0] < comparison.settled_before and '_sign' not in missing -%}
    {% set is_found = '_is_found' if contract.keeps_versions and '_is_found' not in missing else 'false' -%}
    {% set twin = (['_arrived_at'] + tidemark_columns(contract.key + contract.sequence)) | unique | list -%}
    select
        {{ tidemark_stored_items(columns, missing) }},
        -1 as _side,
        {{ is_found }} as _is_found,
        {%- if keeps %}
        _arrival_date < {{ tidemark_date(comparison.follows_from) }} and not {{ is_found }}
        and case when {{ tidemark_is_ranked(contract) }}{{ ' and ' ~ tidemark_all_present(contract.key) if contract.truncates else '' }} then _twin_1 else _stamp end is null as _is_kept,
        {%- else %}
        false as _is_kept,
        {%- endif %}
        {{ '_is_duplicate' if contract.keeps_versions and contract.sequence and (contract.mutable or comparison.is_narrow) else 'false' }} as _is_beaten,
        {%- if settles %}
        _arrival_date < {{ tidemark_date(comparison.settled_before) }} and not _is_found
        and not (_is_accepted and _retracted is null) as _is_settled
        {%- else %}
        false as _is_settled
        {%- endif %}
    from {{ table.render() }}
    {%- if keeps %}
    left join (select distinct _arrived_at as _stamp from checked_rows) as _stamps on _arrived_at = _stamp
    left join (
        select distinct {% for column in twin %}{{ column }} as _twin_{{ loop.index }}{{ '' if loop.last else ', ' }}{% endfor %} from checked_rows
        {%- if contract.truncates %} where not _is_truncate{% endif %}
    ) as _twins
        on {% for column in twin %}{{ '' if loop.first else ' and ' }}{{ column }} = _twin_{{ loop.index }}{% endfor %}
    {%- endif %}
    {%- if settles %}
    {{ tidemark_join_retractions(table) }}
    {%- endif %}
    where {{ tidemark_within('_arrival_date', comparison.seen) }} and _checksum is not null
{%- endmacro %}

{# The step from both_sides to matched_rows under keep: first. A row that the source has lost stays,
   unless its key has come back under a new stamp. The quarantined rows of its date then go with it.
   Where a figure as reported needs it and the new row is a duplicate anyway, it stays even so. #}
{% macro tidemark_matched_copies(contract, cutoff) -%}
    {% set key = tidemark_columns(contract.key) | join(', ') -%}
    -- Which stored rows the source has lost, and whether they have come back.
    matched_rows as (
        select *, _is_kept as _is_absent, _stays as _is_lost
        from (
            select
                *,
                _is_kept and case when _reasons is null then _is_back else max(_is_back) over (partition by _arrival_date) end = 0 as _stays
            from (
                select both_sides.*, case when _is_kept and _reasons is null and _new_keys._is_new then 1 else 0 end as _is_back
                from both_sides
                left join (
                    select distinct {{ key }}, {{ 'false' if contract.shows_past and not contract.redelivery else 'true' }} as _is_new
                    from both_sides
                    where _reasons is null and _arrived_at <= {{ tidemark_time(cutoff) }}
                    group by {{ key }}, _arrived_at
                    having min(_side) = 1
                ) as _new_keys on {{ tidemark_same('both_sides', '_new_keys', contract.key) }}
            ) as _returned
        ) as _weighed
    )
{%- endmacro %}
