{# The ledger counts the intake's rows by arrival date, day and verdict. Its columns are the
   same for every contract, so that it can follow a changed contract without a full refresh.

   origin_date    for signed copies, the arrival date of the rows that they stand for
   filters        the fingerprints of the models' conditions that the rows meet
   has_versions   whether the rows have taken the place of others, or given it up, which
                  stops a lookback from deferring their day; null if no row ever can
   new_in         the read that found the rows, if they came after the cutoff before it
   stored_rows    all rows; row_count has those of the source, and checksums their sum
   net_rows       the sum of the signs, and net_checksums that of the signed checksums
   contents       the same, weighted by which `per` amounts each row owns, so that
                  a day's version changes when an amount moves to another row #}
{% macro tidemark_ledger(contract) -%}
    {% set intake = ref(contract.intake) -%}
    {% set definition = ([contract.definition] + (tidemark_filtered_models(contract) | map(attribute='filter') | list)) | join(' ') -%}
    {% set plan = tidemark_plan_ledger(contract, intake, definition) -%}
    {% set group = ['_arrival_date', 'origin_date', '_day', '_is_duplicate', '_reasons', 'filters', 'has_versions', 'new_in', '_state'] -%}
    {% set totals = [
        ('stored_rows', 'count(*)', 'integer'),
        ('row_count', 'sum(case when is_source_row then weight else 0 end)', 'integer'),
        ('checksums', 'sum(case when origin_date is null then checksums end)', 'wide_integer'),
        ('net_rows', 'sum(sign * weight)', 'integer'),
        ('net_checksums', 'sum(sign * checksums)', 'wide_integer'),
        ('contents', 'sum(sign * checksums' ~ tidemark_weight(contract) ~ ')', 'wide_integer'),
        ('grain_breaks', 'sum(case when breaks_grain then sign else 0 end)', 'integer'),
        ('amount', 'sum(amount)', 'decimal')
    ] -%}
    {% set checksum = tidemark_wide('coalesce(_checksum, _origin_checksum)' if contract.replaceable else '_checksum') -%}
    {{ tidemark_overwrite([tidemark_never()] if plan.state else none, group + (totals | map('first') | list) + [
        'held_from', 'cutoff', 'final_before', 'producer', '_definition', '_slot'
    ]) }}with intake_rows as (
        select
            {{ tidemark_list(['_arrival_date', '_day', '_is_duplicate', '_reasons', '_state'] + tidemark_owners(contract)) }},
            {{ '_origin_date' if contract.replaceable else tidemark_cast('null', 'date') }} as origin_date,
            {%- if contract.per_fields %}
            _is_accepted{{ ' or _has_versions' if contract.replaceable else '' }} as has_versions,
            {%- else %}
            {{ '_has_versions or _is_duplicate' if contract.replaceable else tidemark_cast('null', 'boolean') }} as has_versions,
            {%- endif %}
            {{ tidemark_new_in(plan.intake, contract.models | selectattr('patches') | list) }} as new_in,
            {{ tidemark_is_source_row() }} as is_source_row,
            case when _is_accepted then 1 else {{ 'coalesce(_sign, 0)' if contract.replaceable else '0' }} end as sign,
            {{ '_breaks_grain' if contract.unique else 'false' }} as breaks_grain,
            {{ '_amount' if contract.hold and contract.hold.amount else '0' }} as amount,
            {%- if contract.no_copy %}
            coalesce(_row_count, 1) as weight,
            coalesce(_checksums, {{ checksum }}) as checksums,
            coalesce(_filters, {{ tidemark_filters_met(contract) }}) as filters
            {%- else %}
            1 as weight,
            {{ checksum }} as checksums,
            {{ tidemark_filters_met(contract) }} as filters
            {%- endif %}
        from {{ tidemark_filterable(contract, intake.render()) }}
        where {{ plan.rewritten }}
    ),

    counts as (
        select
            {{ tidemark_list(group) }}
            {%- for name, total, type in totals %},
            {{ tidemark_cast('coalesce(' ~ total ~ ', 0)', type) }} as {{ name }}
            {%- endfor %}
        from intake_rows
        group by {{ tidemark_positions(group | length) }}
        {%- if is_incremental() %}
        union all
        select
            {{ tidemark_list(group + (totals | map('first') | list)) }}
        from {{ this }}
        where {{ plan.kept }}
        {%- endif %}
    ),

    hold as (
        {{ contract.stages.hold(contract.hold) if contract.hold else 'select ' ~ tidemark_cast('null', 'date') ~ ' as held_from' }}
    )

    select
        {{ tidemark_list(group[:8] + (totals | map('first') | list)) }},
        held_from,
        {#- The state is the one that this statement was planned for. If another run has
            since rewritten the intake, the next ledger then counts those dates again. #}
        case when _state is not null then {{ tidemark_cast(tidemark_text(plan.state), 'string') }} end as _state,
        {{ tidemark_time(plan.intake.cutoff) }} as cutoff,
        {{ tidemark_cast(
            'coalesce(' ~ tidemark_day_number('held_from') ~ ', ' ~ plan.intake.cutoff_day ~ ') - ' ~ contract.final_after,
            'integer'
        ) }} as final_before,
        {{ tidemark_cast(tidemark_text(contract.producer), 'string') }} as producer,
        {{ tidemark_build_note(tidemark_decided_build()) }}{{ tidemark_cast(tidemark_text(definition), 'string') }} as _definition,
        {{ tidemark_date(tidemark_never()) }} as _slot
    from counts
    cross join hold
{%- endmacro %}

{# The intake's read, for a row that arrived since the one before. Only a model that patches its days asks. #}
{% macro tidemark_new_in(state, is_needed) %}
    {{ return(tidemark_cast(
        'case when _arrived_at > ' ~ tidemark_time(state.new_after[1]) ~ ' then ' ~ state.read ~ ' end' if is_needed and state.new_after else 'null', 'integer'
    )) }}
{% endmacro %}

{# One model for each condition by which the ledger counts. #}
{% macro tidemark_filtered_models(contract) %}
    {% set filtered = [] %}
    {% for mart in contract.models if mart.filter and mart.filter not in (filtered | map(attribute='filter') | list) %}
        {% do filtered.append(mart) %}
    {% endfor %}
    {{ return(filtered) }}
{% endmacro %}

{# The fingerprints of those conditions that a row meets. #}
{% macro tidemark_filters_met(contract) -%}
    cast(''
        {%- for mart in tidemark_filtered_models(contract) %}
        || case when _reasons is not null then '' when {{ mart.where }} then '{{ mart.filter }} ' else '' end
        {%- endfor %} as {{ tidemark_type('string') }})
{%- endmacro %}

{# Which arrival dates the ledger counts again, and which it keeps. It counts them all
   if its filters have changed. An intake that was built in this invocation has compared its
   table with the counts already. #}
{% macro tidemark_plan_ledger(contract, intake, definition) %}
    {% set theirs, stored = tidemark_states([intake, this]) %}
    {% set ours = stored if is_incremental() else none %}
    {% if theirs is none %}
        {% do tidemark_guard_stateless_intake(contract, ours) %}
        {{ return({'rewritten': 'false', 'kept': 'false', 'state': '', 'intake': {'cutoff': 0, 'cutoff_day': 0, 'new_after': none}}) }}
    {% endif %}
    {% do tidemark_guard_caught_up(theirs, contract.terms(), tidemark_must_refold(contract, theirs.intake)) %}
    {% set is_alone = stored and theirs.intake.runs[-1] != invocation_id[:8] %}
    {% set miscounted = tidemark_miscounted_dates(intake, theirs.intake, {'table': this, 'state': stored} if is_alone else none) %}
    {% if miscounted.lost %}
        {% do tidemark_stop_for_lost_rows(contract, miscounted.lost, miscounted.lost[0] <= theirs.intake.expired) %}
    {% endif %}
    {# The words after the first are the filters. #}
    {% set migrates = ours and tidemark_must_migrate(ours.intake, 'ledger') %}
    {% set can_keep = ours and ours.definition.split(' ')[1:] == definition.split(' ')[1:] and not (migrates or miscounted.is_short) %}
    {% set ranges = tidemark_dates_to_take(ours if can_keep else none, theirs) %}
    {% do tidemark_guard_planned(intake, theirs.intake, stored.intake, ranges, contract.mutable) if stored and stored.text != theirs.text else none %}
    {% do tidemark_start_again() if migrates or (not ours and is_incremental() and tidemark_absent_columns(['net_rows'])) else none %}
    {% set rewritten = tidemark_within('_arrival_date', ranges) %}
    {{ return({'rewritten': rewritten, 'kept': 'not (' ~ rewritten ~ ')', 'state': theirs.text, 'intake': theirs.intake}) }}
{% endmacro %}

{# An intake with no state was built by --empty, or has lost it. Either way a ledger
   that has a state must not pass for its description. #}
{% macro tidemark_guard_stateless_intake(contract, ours) %}
    {% if ours %}
        {% do tidemark_stop(contract.intake ~ ' has no state. Build it first: dbt run --select +' ~ model.name) %}
    {% endif %}
{% endmacro %}

{% macro tidemark_owners(contract) %}
    {{ return(tidemark_flags(contract) | selectattr('days', 'none') | map(attribute='column') | list) }}
{% endmacro %}

{# A factor that differs for each set of amounts that a row may own. #}
{% macro tidemark_weight(contract) -%}
    {% if contract.per_fields %} * (1
        {%- for column in tidemark_owners(contract) %} + case when {{ column }} then {{ 2 ** loop.index }} else 0 end
        {%- endfor %})
    {%- endif %}
{%- endmacro %}

{# Whether the quarantined share of a ledger column is above a fraction. It
   multiplies instead of dividing, so that the answer is exact. #}
{% macro tidemark_quarantined_above(column, share) -%}
    sum(case when _reasons is not null then {{ column }} else 0 end) * {{ share[1] }} > sum({{ column }}) * {{ share[0] }}
{%- endmacro %}
