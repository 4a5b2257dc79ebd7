{# The end of a current model: a step's rows. Each day's version is on its row with
   the least checksum, so that comparing versions reads little. #}
{% macro tidemark_versioned_rows(step, contract, touched) -%}
    {% set mart = touched.mart -%}
    select
        {{ step }}._day as {{ mart.day }},
        {{ tidemark_list(tidemark_row_columns(contract)) }},
        _checksum,
        day_versions._version
        {%- if mart.batch %},
        case
            when day_versions._version is not null
                then (select max(offered._batch) from {{ ref(mart.batch).render() }} as offered)
        end as _batch
        {%- endif %}
    from {{ step }}
    left join ({{ touched.versions }}) as day_versions
        on
            {{ step }}._day = day_versions._day
            and {{ step }}._checksum = day_versions._least_checksum
{%- endmacro %}
