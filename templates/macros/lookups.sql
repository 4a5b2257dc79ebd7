{# Lookups, and the steps that add looked-up and computed fields to rows. #}

{# One lookup. match lists a row's column, with the other relation's column and its
   type, and dated_by is the place in it, from 1, of one that is the event's time. valid has
   that relation's two columns and their type. needs names the computed and looked-up
   fields that the match rests on.

   Each column of the copy has an id, by which its values are found after a change of the
   contract. The copy's definition is in a column's name, where it costs no query to read. #}
{% macro tidemark_lookup(name, copy, match, fields, valid=none, needs=[], reads='', dated_by=0) %}
    {% set keys, span, layout = [], [], [] %}
    {% for value, column, type in match %}
        {% do keys.append({
            'name': column, 'column': '_match_' ~ loop.index, 'theirs': column, 'type': type, 'sensitive': false,
            'role': 'time' if loop.index == dated_by else 'key'
        }) %}
    {% endfor %}
    {% for role in (['from', 'to'] if valid else []) %}
        {% do span.append({'column': '_valid_' ~ role, 'theirs': valid[loop.index0], 'type': valid[2], 'role': role}) %}
    {% endfor %}
    {% for column in keys + span + fields %}
        {% set role = column.get('role', 'field') %}
        {% do column.update({'role': role, 'id': role ~ '-' ~ tidemark_name_hash(column.theirs)}) %}
        {% do layout.append(column.id ~ ':' ~ column.type ~ ':' ~ tidemark_name_hash(column.column)) %}
    {% endfor %}
    {{ return({
        'name': name, 'table': copy, 'alias': name ~ '_lookup', 'hash': '_hash_' ~ name,
        'match': match, 'fields': fields, 'valid': valid, 'needs': needs, 'reads': reads,
        'key_columns': keys, 'columns': keys + span + fields, 'times': [keys[dated_by - 1]] if dated_by else span,
        'layout': layout | join(' '), 'mark': '_definition_' ~ local_md5(reads ~ ' ' ~ (layout | join(' ')))[:12]
    }) }}
{% endmacro %}

{% macro tidemark_name_hash(column) %}
    {{ return(local_md5(tidemark_bare(column))[:8]) }}
{% endmacro %}

{# Like the intake, a copy may hold rows that nothing else has. #}
{% macro tidemark_copy_config(odd_names=false) %}
    {% do tidemark_config(
        '_slot', is_intake=true, odd_names=odd_names, on_schema_change='fail', post_hook='{{ tidemark_drop_spare_copy() }}'
    ) %}
{% endmacro %}

{# The rows of a lookup that can match, typed, and those that its relation has pruned. Each has
   a hash of its key and its values, from which the versions of days are made. Its validity is
   left out of that, so closing a row changes only the days whose match changes.

   One more row, which matches nothing, says what the columns hold. Without it a run that has
   no rows would overwrite nothing. #}
{% macro tidemark_copy_lookup(contract, name, relation) -%}
    {% set lookup = tidemark_named(contract.lookups, [name])[0] -%}
    {#- So that a command that selects all that follows the intake builds this too. -#}
    {% do ref(contract.intake) -%}
    {% set plan = tidemark_plan_copy(lookup, relation) -%}
    {% set columns = tidemark_columns(lookup.columns) -%}
    {#- Two fields may swap their names, so those are hashed too. -#}
    {% set names = local_md5(lookup.fields | map(attribute='name') | join(',')) -%}
    {% set hashed = [] -%}
    {% for field in lookup.key_columns + lookup.fields -%}
        {% do hashed.append(tidemark_hashable(field.column, field.type, none)) -%}
    {% endfor -%}
    {% set same_key = 'partition by ' ~ (tidemark_columns(lookup.key_columns) | join(', ')) -%}
    {{ plan.notes }}{{ tidemark_overwrite([tidemark_never()], columns + ['_is_expired', lookup.hash, lookup.mark, '_slot']) }}
    {%- if plan.is_left_alone -%}
    select * from {{ plan.stored.table }}
    {%- else -%}
    with {{ tidemark_their_rows(lookup, relation) }},
    {%- if plan.stored %}

    {{ tidemark_expired_rows(lookup, plan.stored) }},
    {%- endif %}

    checked_rows as (
        select
            {{ tidemark_list(columns) }},
            false as _is_expired,
            {%- if lookup.valid %}
            {%- set in_order = same_key ~ ' order by _valid_from asc nulls first' %}
            lead(1) over ({{ in_order }}) is not null
            and coalesce(lead(_valid_from) over ({{ in_order }}) < _valid_to, true) as _matches_twice
            {%- else %}
            count(*) over ({{ same_key }}) > 1 as _matches_twice
            {%- endif %}
        from their_rows
        {%- if plan.stored %}
        union all
        select *, true as _is_expired, false as _matches_twice from expired_rows
        {%- endif %}
    )

    select
        {{ tidemark_list(columns) }},
        _is_expired,
        case
            when _matches_twice
                then {{ tidemark_fail(
                    "'In the lookup " ~ name ~ ", ' || " ~ tidemark_describe_key(contract, lookup, lookup.key_columns)
                    ~ " || ' matches twice, which would count its rows twice. Correct that relation, and run again.'",
                    'integer'
                ) }}
            else {{ tidemark_checksum(names[:8], hashed) }}
        end as {{ lookup.hash }},
        {{ tidemark_cast('null', 'string') }} as {{ lookup.mark }},
        {{ tidemark_date(tidemark_never()) }} as _slot
    from checked_rows

    union all

    select
        {%- for field in lookup.columns %}
        {{ tidemark_cast('null', field.type) }} as {{ field.column }},
        {%- endfor %}
        false as _is_expired,
        {{ tidemark_cast('null', 'integer') }} as {{ lookup.hash }},
        {{ tidemark_cast(tidemark_text(lookup.layout), 'string') }} as {{ lookup.mark }},
        {{ tidemark_date(tidemark_never()) }} as _slot
    {%- endif %}
{%- endmacro %}

{# The steps to their_rows: the rows of the relation that can match. #}
{% macro tidemark_their_rows(lookup, relation) -%}
    typed_rows as (
        select
            {%- for field in lookup.columns %}
            {{ tidemark_looked_up_value(lookup.name, field) }} as {{ field.column }}{{ '' if loop.last else ',' }}
            {%- endfor %}
        from {{ relation.render() }} as _theirs
    ),

    their_rows as (
        select * from typed_rows
        where {{ tidemark_all_present(lookup.key_columns) }}{{ ' and coalesce(_valid_from < _valid_to, true)' if lookup.valid else '' }}
    )
{%- endmacro %}

{# The steps from their_rows to expired_rows: the stored rows that the relation has pruned, each
   cut off where the relation's next row of its key starts. Both sides are sorted together,
   because a join would pair each expired row with every row of its key. #}
{% macro tidemark_expired_rows(lookup, stored) -%}
    {% set key = tidemark_columns(lookup.key_columns | selectattr('role', 'eq', 'key') | list) -%}
    {% set same_key = 'partition by ' ~ ((['_has_key'] + key) | join(', ')) -%}
    {% set up_to_here = ' rows between unbounded preceding and current row' -%}
    {% set from_here = same_key ~ ' order by _starts desc' ~ up_to_here -%}
    {% set is_cut = (lookup.times | length) == 2 -%}
    {#- A generated model prunes nothing, so what it has lost was corrected or erased. -#}
    {% set node = tidemark_node(lookup.reads) -%}
    {% set never_prunes = node and 'tidemark' in node.config.tags -%}
    stored_rows as (
        select
            {%- for field in lookup.columns %}
            {{ tidemark_cast(stored.found.get(field.column, 'null'), field.type) }} as {{ field.column }},
            {%- endfor %}
            {{ stored.is_expired }} as _was_expired
        from {{ stored.table }} as _stored
        where _stored._match_1 is not null
    ),

    both_sides as (
        select *, false as _was_expired, true as _is_theirs, true as _has_key, {{ tidemark_time_span(lookup) }}
        from their_rows
        union all
        select *, false as _is_theirs, {{ 'true' if stored.has_key else 'false' }} as _has_key, {{ tidemark_time_span(lookup) }}
        from stored_rows
    ),

    placed_rows as (
        select
            *,
            {%- if is_cut %}
            min(case when _is_theirs then _valid_from end) over ({{ from_here }}) as _next_from,
            {%- endif %}
            min(case when _is_theirs then _starts end) over ({{ same_key }}) as _key_starts,
            max(case when _is_theirs then _ends end) over ({{ same_key }} order by _starts, _is_theirs desc{{ up_to_here }}) as _covered_to
        from both_sides
        cross join (select min(_ends) as _first_end from both_sides where _is_theirs) as _earliest
    ),

    expired_rows as (
        select
            {%- for field in lookup.columns %}
            {%- if is_cut and field.role == 'to' %}
            case when _valid_to <= _next_from or _next_from is null then _valid_to else _next_from end as _valid_to,
            {%- else %}
            {{ field.column }}{{ '' if loop.last else ',' }}
            {%- endif %}
            {%- endfor %}
        from placed_rows
        where
            not _is_theirs
            and case
                when _was_expired then coalesce(_covered_to <= _starts, true)
                {%- if never_prunes %}
                else false
                {%- else %}
                {#- The last is for a relation that was emptied after the guard had looked. #}
                else coalesce(_starts < _key_starts, _ends < _first_end, {{ 'false' if tidemark_flag_var('tidemark_allow_history_loss') else 'true' }})
                {%- endif %}
            end
    )
{%- endmacro %}

{# When a row starts and ends, as numbers that are never null. #}
{% macro tidemark_time_span(lookup) %}
    {% set numbers = [] %}
    {% for time in lookup.times %}
        {% do numbers.append(tidemark_day_number(time.column) if time.type == 'date' else tidemark_micros(time.column)) %}
    {% endfor %}
    {% set starts = numbers[0] if numbers else 'null' %}
    {% set ends = numbers[1] if (numbers | length) == 2 else starts ~ ' + 1' if numbers else 'null' %}
    {{ return('\ncoalesce(' ~ starts ~ ', -9000000000000000000) as _starts,\ncoalesce(' ~ ends ~ ', 9000000000000000000) as _ends') }}
{% endmacro %}

{# Checks a run of the copy, and readies its table. It gives the stored copy if the run is to
   read it, and the comments by which dbt and the hook know what to do. #}
{% macro tidemark_plan_copy(lookup, relation) %}
    {% set stored = tidemark_stored_copy(lookup) if execute else none %}
    {# --empty may have emptied the relation. #}
    {% set is_left_alone = flags.EMPTY and stored and stored.is_current %}
    {% set is_allowed = tidemark_flag_var('tidemark_allow_history_loss') %}
    {% if tidemark_is_building() and not is_left_alone %}
        {% do tidemark_guard_lookup_types(lookup, relation) %}
        {% if stored and not is_allowed %}
            {% do tidemark_guard_emptied_lookup(lookup, relation, stored) %}
            {% do tidemark_guard_changed_lookup(lookup, relation, stored) %}
        {% endif %}
    {% endif %}
    {% set is_read = is_left_alone or (stored and lookup.times and stored.has_key and not (is_allowed and flags.FULL_REFRESH)) %}
    {% if stored and tidemark_is_building() %}
        {% set must_replace = stored.is_spare or not stored.is_current %}
        {% if must_replace and tidemark_can_decide_build() %}
            {% do tidemark_decide_build('replace') %}
        {% endif %}
        {% set must_drop = must_replace and is_incremental() %}
        {% if not stored.is_spare and (must_drop or not (is_incremental() or tidemark_can_replace_from_itself())) %}
            {% do tidemark_make_spare_copy() %}
            {% do stored.update({'table': tidemark_spare_copy(), 'is_spare': true}) %}
        {% endif %}
        {% if must_drop %}
            {% do adapter.drop_relation(load_relation(this)) %}
        {% endif %}
    {% endif %}
    {{ return({
        'stored': stored if is_read else none,
        'is_left_alone': is_left_alone,
        'notes': tidemark_build_note(tidemark_decided_build()) ~ (tidemark_spare_note() if stored and stored.is_spare else '')
    }) }}
{% endmacro %}

{# What an earlier run left, or none.

   found       the stored column for each of the present ones that has one
   has_key     whether its rows are matched by the same columns
   lacking     the names of the fields that it has no values for
   has_others  whether it has values that no field takes #}
{% macro tidemark_stored_copy(lookup) %}
    {% set spare = load_relation(tidemark_spare_copy()) %}
    {% set own = load_relation(this) %}
    {% set is_spare = spare is not none and (own is none or not tidemark_copy_has_rows(this)) %}
    {% if spare is not none and not is_spare and tidemark_is_building() %}
        {% do adapter.drop_relation(spare) %}
    {% endif %}
    {% if own is none and not is_spare %}
        {{ return(none) }}
    {% endif %}
    {% set table = spare if is_spare else this %}
    {% set types, quoted, marks = {}, {}, [] %}
    {% for column in adapter.get_columns_in_relation(table) %}
        {% set name = column.name | lower %}
        {% do types.update({name: tidemark_looked_up_type(column.dtype)}) %}
        {% do quoted.update({tidemark_name_hash(name): '_stored.' ~ adapter.quote(column.name)}) %}
        {% do marks.extend([name] if name.startswith('_definition_') else []) %}
    {% endfor %}
    {% set layout = lookup.layout if lookup.mark in marks else tidemark_stored_layout(lookup, table, types, marks) %}

    {% set held = {} %}
    {% for id, type, name in tidemark_layout_entries(layout) %}
        {% do held.update({id ~ ':' ~ type: name}) %}
    {% endfor %}
    {% set found, taken, lacking = {}, [], [] %}
    {% for field in lookup.columns %}
        {% set exact = field.id ~ ':' ~ field.type %}
        {% set id = field.id ~ ':integer' if exact not in held and field.type == 'decimal' and field.role == 'field' else exact %}
        {% if id in held %}
            {% do found.update({field.column: quoted.get(held[id], '_stored.' ~ field.column)}) %}
            {% do taken.append(id) %}
        {% else %}
            {% do lacking.append(field) %}
        {% endif %}
    {% endfor %}
    {% set other_roles = [] %}
    {% for id in held if id not in taken %}
        {% do other_roles.append(id.split('-')[0]) %}
    {% endfor %}
    {{ return({
        'table': table, 'is_spare': is_spare, 'is_current': lookup.mark in marks, 'found': found,
        'is_marked': (marks | length) > 0, 'is_expired': '_stored._is_expired' if marks else 'false',
        'has_key': not ((other_roles + (lacking | map(attribute='role') | list)) | reject('eq', 'field') | list),
        'lacking': lacking | selectattr('role', 'eq', 'field') | map(attribute='name') | list,
        'has_others': 'field' in other_roles
    }) }}
{% endmacro %}

{% macro tidemark_copy_has_rows(table) %}
    {{ return((tidemark_query('any copied row', 'select 1 as found from ' ~ table ~ ' limit 1') | length) > 0) }}
{% endmacro %}

{% macro tidemark_layout_entries(layout) %}
    {% set entries = [] %}
    {% for entry in layout.split(' ') if entry %}
        {% do entries.append(entry.split(':')) %}
    {% endfor %}
    {{ return(entries) }}
{% endmacro %}

{# The layout of a copy of another definition. One of format 2 does not say, so each of its
   columns is taken to hold what the column of that name does now. #}
{% macro tidemark_stored_layout(lookup, table, types, marks) %}
    {% if marks %}
        {% set sql = 'select max(' ~ marks[0] ~ ') as layout from ' ~ table %}
        {{ return(tidemark_query('copy layout', sql)[0][0] or '') }}
    {% endif %}
    {% set present = {} %}
    {% for field in lookup.columns %}
        {% do present.update({tidemark_bare(field.column): field}) %}
    {% endfor %}
    {% set layout = [] %}
    {% for name, type in types.items() if name != lookup.hash and not name.startswith('_layout_') %}
        {% set field = present.get(name, {'id': 'key-gone' if name.startswith('_') else 'field-gone', 'type': type}) %}
        {# Snowflake has one name for both. #}
        {% set is_same = type == 'decimal' and field.type == 'integer' and target.type == 'snowflake' %}
        {% do layout.append(field.id ~ ':' ~ (field.type if is_same else type) ~ ':' ~ tidemark_name_hash(name)) %}
    {% endfor %}
    {{ return(layout | join(' ')) }}
{% endmacro %}

{# Where dbt drops a table before it runs the select that replaces it, the rows wait in a
   spare table. A run that fails leaves that for the next to find. #}
{% macro tidemark_spare_copy() %}
    {{ return(this.incorporate(path={'identifier': this.identifier ~ '__spare'})) }}
{% endmacro %}

{% macro tidemark_make_spare_copy() %}
    {% set options = tidemark_table_options({'dates': [], 'cluster_by': [], 'is_intake': false, 'odd_names': true}) %}
    {% set sql -%}
        create table {{ tidemark_spare_copy() }}{{ ' using ' ~ options.file_format if 'file_format' in options else '' }}
        {%- for name, value in options.get('tblproperties', {}).items() %}
        {{ 'tblproperties (' if loop.first else '' }}'{{ name }}' = '{{ value }}'{{ ')' if loop.last else ',' }}
        {%- endfor %}
        as select * from {{ this }}
    {%- endset %}
    {% do run_query(sql) %}
{% endmacro %}

{% macro tidemark_spare_note() %}
    {{ return('/* tidemark drops the spare copy afterwards */\n') }}
{% endmacro %}

{% macro tidemark_drop_spare_copy() %}
    {{ return('drop table if exists ' ~ tidemark_spare_copy() if execute and tidemark_spare_note() in compiled_code else '') }}
{% endmacro %}

{# A relation that is being reloaded is empty for a while, and every row would lose its match.
   The copy itself is empty only if a warehouse committed a run's delete without its insert. #}
{% macro tidemark_guard_emptied_lookup(lookup, relation, stored) %}
    {% if lookup.times and stored.is_marked and not tidemark_copy_has_rows(stored.table) %}
        {% do tidemark_stop(
            model.name ~ ' has lost its rows, with any that its relation has pruned. Restore that table, or go on without them:'
            ~ ' dbt run --select ' ~ model.name ~ '+ --vars "{tidemark_allow_history_loss: true}"'
        ) %}
    {% endif %}
    {% set theirs = 'with ' ~ tidemark_their_rows(lookup, relation) ~ '\nselect 1 as found from their_rows limit 1' %}
    {% set ours = 'select 1 as found from ' ~ stored.table ~ ' as _stored where _match_1 is not null and not ' ~ stored.is_expired ~ ' limit 1' %}
    {% if not tidemark_query('any lookup row', theirs) and tidemark_query('any copied row', ours) %}
        {% do tidemark_stop(
            'The relation of the lookup ' ~ lookup.name ~ ' is empty, or has no row that can match, and ' ~ model.name
            ~ ' holds rows that it should still have. Run again when they are back. If they were removed on purpose:'
            ~ ' dbt run --select ' ~ model.name ~ '+ --vars "{tidemark_allow_history_loss: true}"'
        ) %}
    {% endif %}
{% endmacro %}

{# Expired rows cannot be read again, so they follow a change only as far as their stored values allow. #}
{% macro tidemark_guard_changed_lookup(lookup, relation, stored) %}
    {% if stored.has_key and not (stored.lacking and lookup.times) %}
        {{ return('') }}
    {% endif %}
    {% set sql -%}
        {% if lookup.times and not (tidemark_columns(lookup.times) | reject('in', stored.found) | list) -%}
        with {{ tidemark_their_rows(lookup, relation) }},

        {{ tidemark_expired_rows(lookup, stored) }}

        select count(*) as row_count from expired_rows
        {%- else -%}
        select count(*) as row_count from {{ stored.table }} as _stored where {{ stored.is_expired }}
        {%- endif %}
    {%- endset %}
    {% set rows = tidemark_query('expired lookup rows', sql)[0][0] | int %}
    {% set keeps = 'keeps ' ~ rows ~ ' rows that its relation no longer has, and they ' %}
    {% set lack = 'have no value for ' ~ (stored.lacking | join(', ')) %}
    {% if rows > 0 and stored.has_key and not stored.has_others %}
        {% do tidemark_log(keeps ~ lack ~ '.') %}
    {% elif rows > 0 %}
        {% do tidemark_stop(
            'This run would lose history: ' ~ model.name ~ ' ' ~ keeps
            ~ (lack ~ ' as the contract now reads it. Keep the old field and add the new one, or go on with nulls there'
                if stored.has_key else 'were stored under another match or valid. Undo that change and add a second lookup, or drop them')
            ~ ': dbt run --select ' ~ model.name ~ '+ --vars "{tidemark_allow_history_loss: true}"'
        ) %}
    {% endif %}
{% endmacro %}

{# An error is logged, so it leaves the key out if any field is sensitive. #}
{% macro tidemark_describe_key(contract, lookup, keys) %}
    {{ return("'a key'" if contract.fields | selectattr('sensitive') | list else tidemark_describe_values(keys)) }}
{% endmacro %}

{# A lookup has no quarantine, so a value that a cast would change stops the run, with an
   error that does not show it. Only a decimal is rounded, to its nine places. #}
{% macro tidemark_looked_up_value(name, field) -%}
    {% set value = '_theirs.' ~ field.theirs -%}
    {% if field.type == 'string' -%}
        {{ tidemark_raw_text(value) }}
    {%- elif field.type == 'timestamp' -%}
        {{ tidemark_instant(value) }}
    {%- elif field.type in ['integer', 'decimal', 'date'] -%}
        {% set exact = tidemark_exact_integer(value) if field.type == 'integer' else tidemark_exact_date(value) if field.type == 'date'
            else 'case when abs(' ~ tidemark_cast(value, 'float') ~ ') < 1e29 then ' ~ tidemark_cast(value, 'decimal') ~ ' end' -%}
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

{# The type that a contract would give a warehouse's column. Whatever has none can be read as a string. #}
{% macro tidemark_looked_up_type(dtype) %}
    {% for type, pattern in [
        ('integer', 'u?(tiny|small|big|huge)?int(eger|[0-9]+)?|long'), ('decimal', '(big)?(num|dec).*'), ('float', 'float.*|double.*|real'),
        ('boolean', 'bool.*'), ('date', 'date'), ('timestamp', '(timestamp|datetime).*')
    ] if modules.re.fullmatch(pattern, dtype | lower) %}
        {{ return(type) }}
    {% endfor %}
    {{ return('string') }}
{% endmacro %}

{# A cast would round text or print it in an error, and a date that is read as a time would
   start at midnight in UTC, and not in the contract's zone. #}
{% macro tidemark_guard_lookup_types(lookup, relation) %}
    {% set table = load_relation(relation) %}
    {% set dtypes = {} %}
    {% for column in (adapter.get_columns_in_relation(table) if table is not none else []) %}
        {% do dtypes.update({column.name | lower: column.dtype | lower}) %}
    {% endfor %}
    {% set numbers = ['integer', 'decimal', 'float'] %}
    {% for field in lookup.columns if field.type != 'string' and tidemark_bare(field.theirs) in dtypes %}
        {% set dtype = dtypes[tidemark_bare(field.theirs)] %}
        {% set type = tidemark_looked_up_type(dtype) %}
        {% if type not in (numbers if field.type in numbers else ['date', 'timestamp'] if field.type == 'date' else [field.type]) %}
            {% set setting = 'Set lookups.fields.type of ' ~ field.name ~ ' to ' ~ type if field.role == 'field'
                else 'In lookups.match, pair it with a field of type ' ~ type ~ (', such as _day' if type == 'date' else '') if field.role in ['key', 'time']
                else 'Set lookups.valid.type to date' if type == 'date' else 'Name a date or a timestamp in lookups.valid.' ~ field.role %}
            {% do tidemark_stop(
                'In the lookup ' ~ lookup.name ~ ', ' ~ field.theirs ~ ' is a ' ~ dtype ~ ' column, and the contract reads it as '
                ~ field.type ~ '. ' ~ setting ~ ', or look up a model that casts the column.'
            ) %}
        {% endif %}
    {% endfor %}
{% endmacro %}

{# A copy that was made for another contract may have the same columns, and other things in them. #}
{% macro tidemark_guard_copy_current(lookup) %}
    {% if tidemark_is_building() and 'is_checked' not in lookup %}
        {% do lookup.update({'is_checked': true}) %}
        {% set table = load_relation(ref(lookup.table)) %}
        {% set columns = adapter.get_columns_in_relation(table) if table is not none else [] %}
        {% if columns and lookup.mark not in (columns | map(attribute='name') | map('lower') | list) %}
            {% do tidemark_stop(
                lookup.table ~ ' was copied under another definition of the lookup ' ~ lookup.name
                ~ '. Build it first: dbt run --select ' ~ lookup.table ~ '+'
            ) %}
        {% endif %}
    {% endif %}
{% endmacro %}

{# The left joins to some lookups, in the order given. #}
{% macro tidemark_join_lookups(contract, names) -%}
    {% for lookup in tidemark_named(contract.lookups, names) -%}
        {% do tidemark_guard_copy_current(lookup) -%}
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
