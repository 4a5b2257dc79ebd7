{# Partials hold a model's totals by arrival date. This decides which of those
   dates a run takes from the intake again. #}
{% macro tidemark_plan_partials(contract) %}
    {% do tidemark_refuse_unit_test() %}
    {% set mart = (contract.models | selectattr('partials', 'eq', model.name) | list)[0] %}
    {% set intake = ref(contract.intake) %}
    {% set theirs, stored = tidemark_states([intake, this if is_incremental() else none]) %}
    {% do tidemark_guard_caught_up(theirs, contract.terms()) %}
    {% if theirs is none %}
        {{ return(tidemark_partials_plan(contract, mart, [], tidemark_earliest_day(), none)) }}
    {% endif %}

    {% set is_changed = is_incremental() and (stored.definition != mart.definition if stored else not tidemark_has_columns(tidemark_partials_columns(contract, mart))) %}
    {% set is_changed = is_changed or (stored and stored.intake.terms != theirs.intake.terms and tidemark_has_retyped_group(contract, mart)) %}
    {% set migrates = stored and tidemark_must_migrate(stored.intake, 'partials', contract, mart) %}
    {% do tidemark_start_again() if migrates else none %}
    {% set takes_all = migrates or (is_changed and tidemark_rebuild_changed_model()) %}
    {% set floor = tidemark_deferred_floor(contract.intake) %}
    {% set ranges = tidemark_clamped(tidemark_dates_to_take(none if takes_all else stored, theirs), floor, tidemark_never() - 1) %}
    {% do tidemark_guard_partitions(intake.render(), '_arrival_date', tidemark_within('_arrival_date', ranges), theirs.intake.cutoff_day - ranges[0][0]) if ranges else none %}
    {{ return(tidemark_partials_plan(contract, mart, ranges, floor, theirs)) }}
{% endmacro %}

{# Partials are also grouped by fields that the model only tests or matches on, whose types are not in its definition. #}
{% macro tidemark_has_retyped_group(contract, mart) %}
    {% set stored = tidemark_own_columns() %}
    {% for field in contract.fields if field.column in mart.groups and tidemark_bare(field.column) in stored and field.type != 'json' %}
        {% if tidemark_type_family(stored[tidemark_bare(field.column)].type) != tidemark_type_family(tidemark_type(field.type)) %}
            {{ return(true) }}
        {% endif %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}

{% macro tidemark_partials_plan(contract, mart, ranges, floor, state) %}
    {% set dates = tidemark_within('_arrival_date', ranges) %}
    {% set is_counted = ' and _origin_date >= ' ~ tidemark_date(floor) if floor > tidemark_earliest_day() else '' %}
    {{ return({
        'contract': contract,
        'mart': mart,
        'floor': floor,
        'ranges': ranges,
        'dates': dates,
        'rows': dates ~ (is_counted if contract.replaceable else ' and _is_accepted'),
        'new_in': tidemark_new_in(state.intake if state else none, state and mart.patches),
        'overwritten': tidemark_listed_dates(ranges, state.intake.cutoff_day) if state else none,
        'markers': tidemark_markers(ranges, state.text if state else none, mart.definition)
    }) }}
{% endmacro %}

{# The counts beside a model's own parts. Signed rows may leave a group empty, and a model that
   makes its versions from its partials counts rows as the ledger does. #}
{% macro tidemark_partial_counts(contract, mart) %}
    {% set checksum = tidemark_wide('_checksum') %}
    {% set counts = [{'column': '_row_count', 'type': 'integer', 'function': 'sum', 'sql': 'count(*)'}] %}
    {% if 'counts' not in mart.stages %}
        {{ return(counts if contract.replaceable else []) }}
    {% endif %}
    {{ return(counts + [
        {'column': '_checksums', 'type': 'wide_integer', 'function': 'sum', 'sql': 'sum(' ~ checksum ~ ')'},
        {'column': '_contents', 'type': 'wide_integer', 'function': 'sum', 'sql': 'sum(' ~ checksum ~ tidemark_weight(contract) ~ ')'}
    ]) }}
{% endmacro %}

{% macro tidemark_partial_count_items(plan) -%}
    {% for count in tidemark_partial_counts(plan.contract, plan.mart) -%}
        {{ count.sql }} as {{ count.column }}{{ '' if loop.last else ',\n' }}
    {%- endfor %}
{%- endmacro %}

{% macro tidemark_stored_parts(contract, mart) %}
    {{ return(tidemark_partial_counts(contract, mart) + (tidemark_parts(mart) if mart.has_partials else [])) }}
{% endmacro %}

{% macro tidemark_partials_groups(mart) %}
    {{ return(['_day'] + mart.groups + (['_new_in'] if 'counts' in mart.stages else []) + (['_first_date'] if mart.kind == 'history' else [])) }}
{% endmacro %}

{% macro tidemark_partials_columns(contract, mart) %}
    {{ return(['_arrival_date', '_state', '_definition'] + tidemark_partials_groups(mart) + tidemark_columns(tidemark_stored_parts(contract, mart))) }}
{% endmacro %}

{# The end of the partials: a step's totals, with their sign, then the state and the markers. #}
{% macro tidemark_partials(step, plan) -%}
    {% set parts, groups = tidemark_stored_parts(plan.contract, plan.mart), tidemark_partials_groups(plan.mart) -%}
    {% set is_signed = plan.contract.replaceable and plan.mart.kind != 'history' -%}
    {{ tidemark_overwrite(plan.overwritten, tidemark_partials_columns(plan.contract, plan.mart)) }}select
        {{ tidemark_list(['_arrival_date'] + groups) }},
        {%- for part in parts %}
        {%- set total = 'case when _sign < 0 then -' ~ part.column ~ ' else ' ~ part.column ~ ' end' if is_signed else part.column %}
        {{ tidemark_cast(total, part.type) ~ ' as ' if part.function == 'sum' else '' }}{{ part.column }},
        {%- endfor %}
        {{ tidemark_cast('null', 'string') }} as _state,
        {{ tidemark_cast('null', 'string') }} as _definition
    from {{ step }} as _totals

    union all

    select
        _arrival_date,
        {{ tidemark_nulls(groups + tidemark_columns(parts)) }},
        _state,
        _definition
    from ({{ plan.markers }}) as marker_rows
{%- endmacro %}

{# Partials that have lost rows would give versions that leave those rows out. #}
{% macro tidemark_guard_partials_whole(input) %}
    {% set partials = input.mart.partials %}
    {% set sql -%}
        select count(*) as date_count
        from (
            select _arrival_date
            from (
                {%- if input.mart.kind == 'history' %}
                select _arrival_date, checksums from {{ ref(input.ledger).render() }} where _reasons is null
                {%- else %}
                select _arrival_date, net_checksums as checksums from ({{ tidemark_ledger_counts(input) }}) as counts
                {%- endif %}
                union all
                select _arrival_date, -_checksums as checksums from {{ ref(partials).render() }}
            ) as both_sides
            where {{ tidemark_arrivals_from(input.floor) }}
            group by _arrival_date
            having sum(checksums) != 0
        ) as differing_dates
    {%- endset %}
    {% if (tidemark_query('partials whole', sql)[0][0] | int) > 0 %}
        {% do tidemark_stop(
            partials ~ ' does not have the rows that its ledger counts. Make sure that its partitions'
            ~ ' do not expire, and rebuild it: dbt run --full-refresh --select ' ~ partials ~ '+'
        ) %}
    {% endif %}
{% endmacro %}
