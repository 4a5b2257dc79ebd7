{# From a source row to its checksum, its values and its reasons. #}

{# The bookkeeping columns of a source row, as items of a select. #}
{% macro tidemark_arrival_items(feed) -%}
    {{ feed.arrived_at }} as _arrived_at,
    {{ feed.arrival_date }} as _arrival_date,
    {{ tidemark_row_checksum(feed) }} as _checksum
{%- endmacro %}

{# A checksum of a row's raw values, so that comparing with the source parses
   nothing. Each value is in a form whose text depends on no session setting. #}
{% macro tidemark_row_checksum(feed) %}
    {% set contract = feed.contract %}
    {% set values = [tidemark_micros(feed.arrival) if contract.arrivals else tidemark_column_micros(feed.arrival, tidemark_type_of(feed, feed.arrival))] %}
    {% if contract.payload %}
        {% do values.append(contract.payload.text) %}
    {% endif %}
    {% for field in contract.fields %}
        {% for value, type in field.stored_in %}
            {% if type in ['timestamp', 'datetime'] %}
                {% do values.append(tidemark_column_micros(value, tidemark_type_of(feed, value))) %}
            {% elif type == 'date' %}
                {% do values.append(tidemark_date_text(value)) %}
            {% elif type == 'float' %}
                {% do values.append(tidemark_float_text(value)) %}
            {% else %}
                {% do values.append(value) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(tidemark_checksum(contract.definition, values)) }}
{% endmacro %}

{# The definition makes rows differ that were judged by other rules. #}
{% macro tidemark_checksum(definition, values) -%}
    {% set texts = [] -%}
    {% for value in values -%}
        {% do texts.append(tidemark_cast(value, 'string')) -%}
    {% endfor -%}
    {{ tidemark_hash("'" ~ definition ~ "'\n        || " ~ tidemark_length_prefixed(texts)) }}
{%- endmacro %}

{# The steps from the source's rows that meet a condition to judged_rows. There a
   valid row has its typed values, and a quarantined row its raw ones. #}
{% macro tidemark_judged_rows(feed, arrived) -%}
    {% set contract = feed.contract -%}
    {% set is_valid = '_reasons is null' -%}
    {% set is_event = is_valid ~ (' and not _is_delete' if contract.has_deletes else '') -%}
    {% set event = contract.event -%}
    {{ contract.rules(feed, arrived) }},

    judged_rows as (
        select
            _arrival_date,
            _arrived_at,
            _checksum,
            {%- if contract.has_deletes %}
            {{ is_valid }} and _is_delete as _is_delete,
            {%- endif %}
            case when {{ is_event }} then {{
                event.column if event.type == 'date' else tidemark_local_date(event.column, contract.zone)
            }} end as _day,
            {%- for field in contract.fields %}
            {%- if contract.mutable and field in contract.key %}
            {#- Even a quarantined version replaces the older ones, so it keeps its key. #}
            {{ field.column }},
            {%- elif field.name in (contract.kept_on_delete or []) %}
            case when {{ is_valid }} then {{ field.column }} end as {{ field.column }},
            {%- else %}
            case when {{ is_event }} then {{ field.column }} end as {{ field.column }},
            {%- endif %}
            {%- endfor %}
            {%- if contract.hold and contract.hold.amount %}
            _amount,
            {%- endif %}
            {%- if contract.has_warnings %}
            case when {{ is_valid }} then _warnings end as _warnings,
            {%- endif %}
            {%- for column, is_masked in tidemark_raw_columns(contract) %}
            {%- if is_masked %}
            case when _reasons is not null and {{ column }} is not null then '***' end as {{ column }},
            {%- else %}
            case when _reasons is not null then {{ column }} end as {{ column }},
            {%- endif %}
            {%- endfor %}
            _reasons
        from checked_rows
        {%- if contract.where %}
        where {{ contract.where }}
        {%- endif %}
    )
{%- endmacro %}

{# The columns that hold a quarantined row as it came, and whether each is masked. #}
{% macro tidemark_raw_columns(contract) %}
    {% set columns = [] %}
    {% for field in contract.fields %}
        {% do columns.append((field.raw, field.sensitive)) %}
    {% endfor %}
    {% if contract.payload %}
        {% do columns.append(('_payload', (contract.fields | selectattr('sensitive') | list | length) > 0)) %}
    {% endif %}
    {{ return(columns) }}
{% endmacro %}

{# The other columns of judged_rows. #}
{% macro tidemark_judged_columns(contract) %}
    {{ return(
        ['_arrival_date', '_arrived_at', '_checksum', '_reasons']
        + (['_is_delete'] if contract.has_deletes else [])
        + ['_day']
        + tidemark_columns(contract.fields)
        + (['_amount'] if contract.hold and contract.hold.amount else [])
        + (['_warnings'] if contract.has_warnings else [])
    ) }}
{% endmacro %}
