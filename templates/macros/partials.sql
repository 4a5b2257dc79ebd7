{# Partials hold a model's totals by arrival date. This decides which of those
   dates a run takes from the intake again. #}
{% macro tidemark_plan_partials(contract) %}
    {% do tidemark_refuse_unit_test() %}
    {% set mart = (contract.models | selectattr('partials', 'eq', model.name) | list)[0] %}
    {% set intake = ref(contract.intake) %}
    {% set theirs = tidemark_state(intake) %}
    {% if theirs is none %}
        {{ return({'mart': mart, 'rows': 'false', 'markers': tidemark_markers(none, none, none)}) }}
    {% endif %}

    {% set ours = tidemark_state(this) if is_incremental() else none %}
    {% if ours and ours.definition != mart.definition %}
        {% do tidemark_stop_for_refresh(model.name) %}
    {% endif %}
    {% set first_day = [tidemark_catch_up_from(ours, theirs), tidemark_deferred_floor(contract.intake)] | max %}
    {% do tidemark_guard_partitions(
        intake.render(), '_arrival_date', tidemark_arrivals_from(first_day), theirs.intake.cutoff_day - first_day
    ) %}
    {{ return({
        'mart': mart,
        'rows': '_arrival_date >= ' ~ tidemark_date(first_day) ~ ' and _is_accepted',
        'markers': tidemark_markers(first_day, theirs.text, mart.definition)
    }) }}
{% endmacro %}

{# The end of the partials: a step's totals, then the state and the markers. #}
{% macro tidemark_partials(step, plan) -%}
    {% set parts = tidemark_parts(plan.mart) -%}
    select
        {{ tidemark_list(['_arrival_date', '_day'] + plan.mart.by) }},
        {%- for part in parts %}
        {{ tidemark_cast(part.column, part.type) ~ ' as ' if part.function == 'sum' else '' }}{{ part.column }},
        {%- endfor %}
        {{ tidemark_cast('null', 'string') }} as _state,
        {{ tidemark_cast('null', 'string') }} as _definition
    from {{ step }} as _totals

    union all

    select
        _arrival_date,
        {{ tidemark_nulls(['_day'] + plan.mart.by + tidemark_columns(parts)) }},
        _state,
        _definition
    from ({{ plan.markers }}) as marker_rows
{%- endmacro %}
