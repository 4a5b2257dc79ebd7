{# Where a loader merges, the intake also holds the versions that the source has overwritten,
   so the tests compare the two by key. #}

{# The steps to recent_versions: the source's rows from a date on, and the stored versions that
   have stayed for a reason. Those of a key that has vanished unnoticed have none. A caller
   that counts older stored versions needs_stored, for the markers that end them. #}
{% macro tidemark_recent_versions(feed, recent, first_day, columns, needs_stored) -%}
    {% set contract = feed.contract -%}
    {% if not (recent.is_merged and (needs_stored or tidemark_may_lack_winners(feed, recent, first_day))) -%}
    {{ tidemark_judged_rows(feed, tidemark_arrived_since(feed, first_day, recent.cutoff)) }},

    recent_versions as (
        select *, false as _is_found from judged_rows
    )
    {%- else -%}
    {% set columns = columns + (['_is_delete'] if contract.follows_flags else []) -%}
    {{ tidemark_judged_rows(feed, tidemark_arrived_on(feed, first_day, tidemark_never() - 1)) }},

    both_sides as (
        {{ tidemark_source_side(columns) }}
        union all
        {{ tidemark_stored_side(contract, ref(contract.intake), columns, tidemark_comparison([[first_day, tidemark_never() - 1]], is_narrow=true)) }}
    ),

    {{ tidemark_matched_versions(contract, recent.cutoff) }},

    recent_versions as (
        select *
        from (
            select *, count(case when _has_vanished then 1 end) over (
                {{ tidemark_partition(tidemark_identity(contract), tidemark_is_ranked(contract)) }}
            ) as _vanished_keys
            from matched_rows
        ) as counted_rows
        where (_side = 1 and _arrived_at <= {{ tidemark_time(recent.cutoff) }}) or (_stays and _vanished_keys = 0)
    )
    {%- endif %}
{%- endmacro %}

{# Whether a version that stands may have been overwritten: by a row after the cutoff or a hold, or by a quarantined one. #}
{% macro tidemark_may_lack_winners(feed, recent, first_day) %}
    {% set sql -%}
        select 1 as found
        from {{ feed.name }}
        where {{ tidemark_arrived_in(feed, recent.cutoff + 1, tidemark_never() * tidemark_day_length()) }}
        {%- if not feed.contract.ranks_broken_rows %}
        union all
        select 1 as found from {{ recent.ledger }} where {{ tidemark_arrivals_from(first_day) }} and _reasons is not null
        {%- endif %}
        limit 1
    {%- endset %}
    {{ return(
        not recent.state or feed.contract.arrives_by_date or recent.held_from < tidemark_never() or tidemark_is_small(recent)
        or (tidemark_source_query('later rows', sql) | length) > 0
    ) }}
{% endmacro %}

{# Conservation's differences: the rows that no run saw, those that must go, and the keys that have vanished. #}
{% macro tidemark_differing_versions(feed, recent, first_day) -%}
    {% set ranges = [[first_day, tidemark_never() - 1]] -%}
    select _arrival_date, unread_rows, abs(checksums) + withdrawn_rows + vanished_keys as checksums
    from ({{ tidemark_differences(
        feed, ref(feed.contract.intake), recent.cutoff, {'hashed_from': recent.hashed_from, 'missing': []},
        tidemark_comparison(ranges, is_narrow=true), tidemark_arrived_within(feed, ranges)
    ) }}) as by_date
{%- endmacro %}
