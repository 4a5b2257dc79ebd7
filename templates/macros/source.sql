{# Reading a contract's source by arrival. #}

{# The source's relation, and its arrival as an instant and as a date. #}
{% macro tidemark_source_of(contract) %}
    {% set relation = ref(contract.ref) if contract.ref else source(contract.source[0], contract.source[1]) %}
    {% if execute and relation.is_cte %}
        {% do exceptions.raise_compiler_error(
            'source.ref names an ephemeral model, which cannot be queried.'
            ~ ' Materialize it as a view.'
        ) %}
    {% endif %}
    {% set partition = contract.partition %}
    {% set arrived_at = tidemark_instant(contract.arrival) %}
    {# render() keeps --empty and --sample from passing for missing rows. #}
    {{ return({
        'contract': contract,
        'relation': relation,
        'name': relation.render(),
        'arrived_at': arrived_at,
        'arrival_date': tidemark_local_date(arrived_at, contract.zone),
        'is_datetime': tidemark_is_datetime(relation, contract.arrival),
        'partition_is_datetime': partition is not none and tidemark_is_datetime(relation, partition.column)
    }) }}
{% endmacro %}

{# The source's rows that arrived from one time and before another. #}
{% macro tidemark_arrived_in(feed, start, end) -%}
    {{ feed.contract.arrival }} >= {{ tidemark_bound(tidemark_iso_time(start), feed.is_datetime) }}
    and {{ feed.contract.arrival }} < {{ tidemark_bound(tidemark_iso_time(end), feed.is_datetime) }}
    {%- if feed.contract.partition %}
    and {{ tidemark_partitioned_in(feed, start, end) }}
    {%- endif %}
{%- endmacro %}

{# The partitions that can hold those rows. A streamed row has no partition yet.
   A date column may be in any zone, so it gets a day's margin. #}
{% macro tidemark_partitioned_in(feed, start, end) -%}
    {% set partition = feed.contract.partition -%}
    {% set low = start - partition.within * 1000000 -%}
    {% set high = end + partition.within * 1000000 -%}
    ({{ partition.column }} is null or
    {%- if partition.type == 'date' %} {{ tidemark_between(
        partition.column, low // tidemark_day_length() - 1, high // tidemark_day_length() + 1
    ) }}
    {%- else %} {{ partition.column }}
        between {{ tidemark_bound(tidemark_iso_time(low), feed.partition_is_datetime) }}
        and {{ tidemark_bound(tidemark_iso_time(high), feed.partition_is_datetime) }}
    {%- endif %})
{%- endmacro %}

{# The source's rows from the start of an arrival date up to a cutoff. #}
{% macro tidemark_arrived_since(feed, first_day, cutoff) -%}
    {{ tidemark_arrived_in(
        feed, first_day * tidemark_day_length() - feed.contract.max_offset * 1000000, cutoff + 1
    ) }}
    and {{ feed.arrival_date }} >= {{ tidemark_date(first_day) }}
{%- endmacro %}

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
    {% set values = [tidemark_column_micros(contract.arrival)] %}
    {% if contract.payload %}
        {% do values.append(contract.payload.text) %}
    {% endif %}
    {% for field in contract.fields %}
        {% for value, type in field.stored_in %}
            {% if type in ['timestamp', 'datetime'] %}
                {% do values.append(tidemark_column_micros(value)) %}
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

{# Lengths keep ('7', '12') apart from ('71', '2'), and the definition makes
   rows differ that were judged by other rules. #}
{% macro tidemark_checksum(definition, values) -%}
    {% set text -%}
        '{{ definition }}'
        {%- for value in values %}
        {%- set part = tidemark_cast(value, 'string') %}
        || coalesce({{ tidemark_cast('length(' ~ part ~ ')', 'string') }} || ':' || {{ part }}, '-')
        {%- endfor %}
    {%- endset -%}
    {{ tidemark_hash(text) }}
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
