{# The view of whether each day of each model is stale, held or final. #}
{% macro tidemark_days(contract) -%}
    {% set counts = tidemark_counts(contract.ledger) -%}
    {% set marts = contract.models | rejectattr('kind', 'eq', 'batch') | list -%}
    {% for mart in marts -%}
    {{ '\nunion all\n\n' if not loop.first else '' -}}
    select
        {{ tidemark_cast(tidemark_text(mart.name), 'string') }} as model_name,
        _day as {{ tidemark_quote('day') }},
        is_stale,
        is_held,
        is_final
    from ({{ tidemark_day_states(counts, ref(mart.name), mart.definition, mart.filter, mart.kind == 'running') }}) as states
    {% endfor -%}
    {% if not marts -%}
    select
        filters as model_name,
        _day as {{ tidemark_quote('day') }},
        false as is_stale,
        false as is_held,
        false as is_final
    from {{ counts }}
    where false
    {%- endif %}
{%- endmacro %}
