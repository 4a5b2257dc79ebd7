{% macro tidemark_test_stale_days(contract) -%}
    {% set day = tidemark_quote('day') -%}
    select
        model_name,
        {{ day }},
        model_name || ' is stale on ' || {{ tidemark_date_text(day) }}
        || '. To catch up: dbt run --select ' || model_name
        || ' --vars "{tidemark_lookback_days: 99999}"' as message
    from {{ ref(contract.days).render() }}
    where is_stale
{%- endmacro %}
