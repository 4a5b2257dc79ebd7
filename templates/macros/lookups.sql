{# Lookups, and the steps that add looked-up and computed fields to rows. #}

{# One lookup. match lists a row's column, with the other relation's column and its
   type. valid has that relation's two columns and their type. needs names the computed
   and looked-up fields that the match rests on. #}
{% macro tidemark_lookup(name, copy, match, fields, valid=none, needs=[]) %}
    {{ return({
        'name': name, 'table': copy, 'alias': name ~ '_lookup', 'hash': '_hash_' ~ name,
        'match': match, 'fields': fields, 'valid': valid, 'needs': needs
    }) }}
{% endmacro %}

{% macro tidemark_copy_config(odd_names=false) %}
    {% do tidemark_check_warehouse() %}
    {% set settings = tidemark_table_options({'dates': [], 'cluster_by': [], 'is_intake': false, 'odd_names': odd_names}) %}
    {% do settings.update({'materialized': 'table', 'partition_by': none, 'contract': {'enforced': false}, 'event_time': ''}) %}
    {% do settings.update(tidemark_refill_options()) %}
    {% do config(settings) %}
{% endmacro %}

{# The config that empties a copy and fills it again, where replacing it would drop the views on it. #}
{% macro tidemark_refill_options() %}
    {{ return(adapter.dispatch('tidemark_refill_options')()) }}
{% endmacro %}

{% macro default__tidemark_refill_options() %}
    {{ return({}) }}
{% endmacro %}

{# What such a copy selects before its own columns. #}
{% macro tidemark_refill_mark(columns) %}
    {{ return(adapter.dispatch('tidemark_refill_mark')(columns)) }}
{% endmacro %}

{% macro default__tidemark_refill_mark(columns) %}
    {{ return('') }}
{% endmacro %}

{# The rows of a lookup that can match, typed. Each has a hash of its key and its values,
   from which the versions of days are made. Its validity is left out of that, so closing
   a row changes only the days whose match changes. #}
{% macro tidemark_copy_lookup(contract, name, relation) -%}
    {% set lookup = tidemark_named(contract.lookups, [name])[0] -%}
    {% set keys = [] -%}
    {% for value, column, type in lookup.match -%}
        {% do keys.append({'name': column, 'column': '_match_' ~ loop.index, 'theirs': column, 'type': type, 'sensitive': false}) -%}
    {% endfor -%}
    {% set span = [
        {'column': '_valid_from', 'theirs': lookup.valid[0], 'type': lookup.valid[2]},
        {'column': '_valid_to', 'theirs': lookup.valid[1], 'type': lookup.valid[2]}
    ] if lookup.valid else [] -%}
    {% do tidemark_guard_dates_as_times(name, relation, keys + span + lookup.fields) -%}
    {#- Two fields may swap their names, so those are hashed too. -#}
    {% set names = local_md5(lookup.fields | map(attribute='name') | join(',')) -%}
    {% set hashed = [] -%}
    {% for field in keys + lookup.fields -%}
        {% do hashed.append(tidemark_hashable(field.column, field.type, none)) -%}
    {% endfor -%}
    {% set same_key = 'partition by ' ~ (tidemark_columns(keys) | join(', ')) -%}
    with typed_rows as (
        select
            {%- for field in keys + span + lookup.fields %}
            {{ tidemark_looked_up_value(name, field) }} as {{ field.column }}{{ '' if loop.last else ',' }}
            {%- endfor %}
        from {{ relation.render() }} as _theirs
    ),

    checked_rows as (
        select
            *,
            {%- if span %}
            {%- set in_order = same_key ~ ' order by _valid_from asc nulls first' %}
            lead(1) over ({{ in_order }}) is not null
            and coalesce(lead(_valid_from) over ({{ in_order }}) < _valid_to, true) as _matches_twice
            {%- else %}
            count(*) over ({{ same_key }}) > 1 as _matches_twice
            {%- endif %}
        from typed_rows
        where {{ tidemark_all_present(keys) }}{{ ' and coalesce(_valid_from < _valid_to, true)' if span else '' }}
    )

    select
        {{ tidemark_refill_mark(keys + span + lookup.fields) }}{{ tidemark_list(tidemark_columns(keys + span + lookup.fields)) }},
        case
            when _matches_twice
                then {{ tidemark_fail(
                    "'In the lookup " ~ name ~ ", ' || " ~ tidemark_describe_key(contract, lookup, keys)
                    ~ " || ' matches twice, which would count its rows twice. Correct that relation, and run again.'",
                    'integer'
                ) }}
            else {{ tidemark_checksum(names[:8], hashed) }}
        end as {{ lookup.hash }}
    from checked_rows
{%- endmacro %}

{# An error is logged, so it leaves the key out if any field is sensitive. #}
{% macro tidemark_describe_key(contract, lookup, keys) %}
    {{ return("'a key'" if contract.fields | selectattr('sensitive') | list else tidemark_describe_values(keys)) }}
{% endmacro %}

{# A lookup has no quarantine, so a value that a cast would change stops the run.
   Only a decimal is rounded, to its nine places. #}
{% macro tidemark_looked_up_value(name, field) -%}
    {% set value = '_theirs.' ~ field.theirs -%}
    {% if field.type == 'string' -%}
        {{ tidemark_raw_text(value) }}
    {%- elif field.type == 'timestamp' -%}
        {{ tidemark_instant(value) }}
    {%- elif field.type in ['integer', 'date'] -%}
        {% set exact = tidemark_exact_integer(value) if field.type == 'integer' else tidemark_exact_date(value) -%}
        case
            when {{ value }} is not null and {{ exact }} is null
                then {{ tidemark_fail(
                    tidemark_text('In the lookup ' ~ name ~ ', ' ~ field.theirs ~ ' has a value that is no ' ~ field.type ~ '.')
                    ~ ' || substr(' ~ tidemark_cast(value, 'string') ~ ', 1, 0)',
                    field.type
                ) }}
            else {{ exact }}
        end
    {%- else -%}
        {{ tidemark_cast(value, field.type) }}
    {%- endif %}
{%- endmacro %}

{# A date that is read as a time would start at midnight in UTC, and not in the contract's zone. #}
{% macro tidemark_guard_dates_as_times(name, relation, fields) %}
    {% set times = [] %}
    {% for field in fields if field.type == 'timestamp' %}
        {% do times.append(tidemark_bare(field.theirs)) %}
    {% endfor %}
    {% if times and tidemark_is_building() and not flags.EMPTY and load_relation(relation) is not none %}
        {% for column in adapter.get_columns_in_relation(relation) if (column.name | lower) in times and (column.dtype | lower) == 'date' %}
            {% do tidemark_stop(
                'In the lookup ' ~ name ~ ', ' ~ column.name ~ ' is a date, and the contract reads it as a timestamp.'
                ~ ' Write type: date under valid or on the field, or match it with _day.'
            ) %}
        {% endfor %}
    {% endif %}
{% endmacro %}

{# The left joins to some lookups, in the order given. #}
{% macro tidemark_join_lookups(contract, names) -%}
    {% for lookup in tidemark_named(contract.lookups, names) -%}
        {{ '' if loop.first else '\n' }}left join {{ ref(lookup.table).render() }} as {{ lookup.alias }}
        on
            {%- for value in lookup.match | map('first') %}
            {{ '' if loop.first else 'and ' }}{{ value }} = {{ lookup.alias }}._match_{{ loop.index }}
            {%- endfor %}
            {%- if lookup.valid %}
            {%- set moment = '_day' if lookup.valid[2] == 'date' else contract.event.column %}
            and coalesce({{ lookup.alias }}._valid_from <= {{ moment }}, true)
            and coalesce({{ moment }} < {{ lookup.alias }}._valid_to, true)
            {%- endif %}
    {%- endfor %}
{%- endmacro %}

{# A select with some derived fields added, and with the hash of each lookup's match. #}
{% macro tidemark_derived_rows(contract, names, select) %}
    {% set fields = contract.derived | selectattr('name', 'in', names) | list %}
    {% set selects = [select] %}
    {% for depth in fields | map(attribute='depth') | unique | sort %}
        {% set items, lookups = ['_rows.*'], [] %}
        {% for field in fields if field.depth == depth %}
            {% do items.append(field.column if 'lookup' in field else field.sql ~ ' as ' ~ field.column) %}
            {% if 'lookup' in field and field.lookup not in lookups %}
                {% do lookups.append(field.lookup) %}
                {% do items.append('_hash_' ~ field.lookup) %}
            {% endif %}
        {% endfor %}
        {% set sql -%}
            select
                {{ tidemark_list(items) }}
            from ({{ selects[-1] }}) as _rows
            {{- '\n' ~ tidemark_join_lookups(contract, lookups) if lookups else '' }}
        {%- endset %}
        {% do selects.append(sql) %}
    {% endfor %}
    {{ return(selects[-1]) }}
{% endmacro %}

{# What to select a table's rows from, with the computed fields that the models' conditions need. #}
{% macro tidemark_filterable(contract, table) %}
    {% set names = [] %}
    {% for mart in contract.models %}
        {% do names.extend(mart.where_needs) %}
    {% endfor %}
    {{ return('(' ~ tidemark_derived_rows(contract, names, 'select * from ' ~ table) ~ ') as _filterable' if names else table) }}
{% endmacro %}
