{# The end of an intake: the rows of a step that meet a condition, then the state
   and the markers. verdicts lists further columns, each with its SQL if the step
   lacks it. blanks_stored_rows also rewrites the stored dates whose raw values
   have just expired, for a step that has only the rows being read. #}
{% macro tidemark_intake_rows(contract, run, step, verdicts, condition=none, blanks_stored_rows=false) -%}
    {% set judged = tidemark_judged_columns(contract) -%}
    {% set raw = tidemark_raw_columns(contract) | map('first') | list -%}
    {% set verdict_columns = verdicts | map('first') | list -%}
    marker_rows as (
        {{ run.markers }}
    )

    select
        {{ tidemark_list(judged) }},
        {%- for column in raw %}
        {%- if contract.keep_for %}
        case when _arrival_date >= {{ tidemark_date(run.raw_from) }} then {{ column }} end as {{ column }},
        {%- else %}
        {{ column }},
        {%- endif %}
        {%- endfor %}
        {%- for column, sql in verdicts %}
        {{ sql ~ ' as ' if sql else '' }}{{ column }},
        {%- endfor %}
        {{ tidemark_cast('null', 'string') }} as _state,
        {{ tidemark_cast('null', 'string') }} as _definition
    from {{ step }}
    {%- if condition %}
    where {{ condition }}
    {%- endif %}
    {%- if blanks_stored_rows and contract.keep_for and is_incremental() %}

    union all

    -- The dates whose raw values have just expired.
    select
        {{ tidemark_list(judged) }},
        {{ tidemark_nulls(raw) }},
        {{ tidemark_list(verdict_columns) }},
        {{ tidemark_nulls(['_state', '_definition']) }}
    from {{ this }}
    where {{ run.expiring }} and _arrival_date < {{ tidemark_date(run.first_day) }}
    {%- endif %}

    union all

    select
        _arrival_date,
        {{ tidemark_nulls(judged[1:] + raw + verdict_columns) }},
        _state,
        _definition
    from marker_rows
{%- endmacro %}
