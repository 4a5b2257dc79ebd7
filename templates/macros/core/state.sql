{# The intake keeps its state in one row. The statement that writes its data
   writes that row too, so a crash cannot leave one without the other. The ledger
   and the partials copy the row, to say how far they have come.

   format        the layout of this state and of the tables, which migrations.sql lists
   build         the invocation that first built the intake
   origin        tells this intake from any other, and outlasts a full refresh; it may be empty
   read          how many times the source has been read since
   runs          the invocations of the recent reads
   cutoff        the last cutoff, and cutoff_day its date
   new_after     the cutoff before that one, as [date, time], or none
   may_lag       whether the source may not have had all rows up to it yet
   floor         the first arrival date, under tidemark_recent_days
   expired       the last arrival date that the source no longer has in full. It never moves back
   retention     source.retention, as the last run had it
   unchecked_to  the date up to which a first build may have missed rows of a dropped table
   raw_from      the first arrival date that keeps its raw values
   starts        [read, first arrival date rewritten], for recent reads
   removals      the same, for the first date on which their plans let rows go
   rewrote       [first, last] of each range of dates that the last read rewrote
   reads         [cutoff's date, first arrival date read], for the runs of the recent dates
   census        the source as the last run counted it, and the dates on which it has lost rows
   terms         what the definition was made from, to compare a new one with
   hashed_from   the first arrival date whose checksums follow that definition
   column_types  a digest of the types of the source's columns, which checksums depend on too
   changed_day   the cutoff's date when the definition last changed
   retired       stored columns that the contract no longer has
   unknown_to    by field, the last date that had expired when the field was added
   weighed       the column of hold_amount.field
   secrets       the sensitive fields, and masked_to what removed ones still mask
   no_copy       with source.copy: false, how the rows were folded and where they are #}
{% macro tidemark_state(relation) %}
    {{ return(tidemark_states([relation])[0]) }}
{% endmacro %}

{# The states of several tables from one query, since each query is a round trip.
   A table that is none, is not there or has no state gives none. #}
{% macro tidemark_states(relations, even_if_empty=false) %}
    {% do tidemark_refuse_unit_test() %}
    {% set selects = [] %}
    {% set names = [] %}
    {% for relation in relations %}
        {% if execute and (even_if_empty or not flags.EMPTY) and relation is not none and load_relation(relation) is not none %}
            {% set sql -%}
                select _state, _definition, case when upper(_state) = _state then 1 else 0 end as ignores_case, {{ names | length }} as place
                from {{ relation.render() }}
                where _arrival_date = {{ tidemark_date(tidemark_never()) }}
            {%- endset %}
            {% do selects.append(sql) %}
            {% do names.append((relation.identifier, loop.index0)) %}
        {% endif %}
    {% endfor %}
    {% set found = {} %}
    {% for row in (tidemark_query('state of ' ~ (names | map('first') | join(', ')), selects | join('\nunion all\n')) if selects else []) %}
        {% set position = names[row[3] | int][1] %}
        {% do found.update({position: tidemark_read_state(relations[position], row)}) %}
    {% endfor %}
    {% set states = [] %}
    {% for relation in relations %}
        {% do states.append(found.get(loop.index0)) %}
    {% endfor %}
    {{ return(states) }}
{% endmacro %}

{% macro tidemark_read_state(table, row) %}
    {% if (row[2] | int) == 1 %}
        {% set name = tidemark_model_name(table) %}
        {% do tidemark_stop(
            name ~ ' compares text without case, so it would merge keys that differ.'
            ~ ' Remove the default collation of its schema, and then: dbt run --full-refresh'
            ~ ' --select ' ~ name ~ '+'
        ) %}
    {% endif %}
    {% set intake = fromjson(row[0]) %}
    {% if intake.get('format', 1) > tidemark_format() %}
        {% do exceptions.raise_compiler_error(
            table.identifier ~ ' has format ' ~ intake.format ~ ', and these files know'
            ~ ' only formats up to ' ~ tidemark_format() ~ '. A newer release of tidemark'
            ~ ' wrote it: upgrade, and run `tidemark generate`.'
        ) %}
    {% endif %}
    {{ return({'text': row[0], 'intake': tidemark_completed_state(intake), 'definition': row[1]}) }}
{% endmacro %}

{# A model that is selected alone may get to a changed contract before the intake does.
   It would store its new definition over the old rows and their types. #}
{% macro tidemark_guard_caught_up(state, terms, must_refold=false) %}
    {% if state and (must_refold or state.intake['format'] < tidemark_format() or (terms and state.intake.terms != terms)) %}
        {% do tidemark_stop(
            'The tables that ' ~ model.name ~ ' reads have yet to catch up with its changed contract, or with this release.'
            ~ ' Build them first: dbt run --select +' ~ model.name
        ) %}
    {% endif %}
{% endmacro %}

{# The first arrival date that the intake has rewritten since a given read. #}
{% macro tidemark_rewritten_since(intake, read) %}
    {% for start in intake.starts if start[0] > read %}
        {{ return(start[1]) }}
    {% endfor %}
    {{ return(tidemark_never()) }}
{% endmacro %}

{# Adds a read to the list of starts, and drops the entries that it covers. A
   long list has its oldest two merged, which only makes a lagging table read more. #}
{% macro tidemark_add_start(starts, read, first_day) %}
    {% set kept = [] %}
    {% for start in starts if start[1] < first_day %}
        {% do kept.append(start) %}
    {% endfor %}
    {% do kept.append([read, first_day]) %}
    {% if (kept | length) > 60 %}
        {{ return([[kept[1][0], kept[0][1]]] + kept[2:]) }}
    {% endif %}
    {{ return(kept) }}
{% endmacro %}

{# The arrival dates that a table must take from the intake again, given the states of
   both, as ranges. If the intake does not remember the table's last read, it was
   rebuilt, restored or cloned since, and the table takes all of it. #}
{% macro tidemark_dates_to_take(ours, theirs) %}
    {% if ours is none or flags.FULL_REFRESH or ours.intake.runs[-1] not in theirs.intake.runs %}
        {{ return([[tidemark_earliest_day(), tidemark_never()]]) }}
    {% elif ours.intake.read == theirs.intake.read - 1 %}
        {{ return(theirs.intake.rewrote) }}
    {% endif %}
    {{ return([[tidemark_rewritten_since(theirs.intake, ours.intake.read), tidemark_never()]]) }}
{% endmacro %}

{# Stops unless the ledger describes this table as it stands. Otherwise a model
   would label rows with the version of other rows. state is the table's, if it has been read. #}
{% macro tidemark_check_in_step(table, committed, definition=none, state=false) %}
    {% set state = tidemark_state(table) if state == false else state %}
    {% if state is none and committed is none %}
    {% elif state is none or committed is none or state.text != committed.text %}
        {% do tidemark_stop(
            table.identifier ~ ' and its ledger are not from the same run.'
            ~ ' Build them first: dbt run --select +' ~ model.name
        ) %}
    {% elif definition is not none and state.definition != definition %}
        {% do tidemark_stop(
            table.identifier ~ ' still has another definition. Build it first: dbt run --select +' ~ model.name
        ) %}
    {% endif %}
{% endmacro %}

{# A row for the state, and a marker for each stored date that is written again.
   dbt replaces only the dates that it gets rows for, so without a marker a date
   that has lost all its rows would keep them. The dates are ranges. #}
{% macro tidemark_markers(replaced, state, definition) -%}
    {{ tidemark_build_note(tidemark_decided_build()) }}select * from (
        select
            {{ tidemark_date(tidemark_never()) }} as _arrival_date,
            {{ tidemark_cast(tidemark_text(state or ''), 'string') }} as _state,
            {{ tidemark_cast(tidemark_text(definition or ''), 'string') }} as _definition
    ) as state_row
    {%- if state is none %}
    where false
    {%- elif is_incremental() %}
    union all
    select _arrival_date, null as _state, null as _definition
    from {{ this }}
    where {{ tidemark_within('_arrival_date', tidemark_clamped(replaced, tidemark_earliest_day(), tidemark_never() - 1)) }}
    group by _arrival_date
    {%- endif %}
{%- endmacro %}

{# The arrival dates from a day on, without the row that holds the state. #}
{% macro tidemark_arrivals_from(day) -%}
    {{ tidemark_between('_arrival_date', day, tidemark_never() - 1) }}
{%- endmacro %}

{# The date of the hold, or never. #}
{% macro tidemark_held_from(ledger) %}
    {% set sql -%}
        select {{ tidemark_day_number('max(held_from)') }} as day_number
        from {{ ledger.render() }}
    {%- endset %}
    {% set rows = tidemark_query('held from', sql) %}
    {{ return(tidemark_never() if rows[0][0] is none else rows[0][0] | int) }}
{% endmacro %}

{# Under --defer a development build reads production's tables, which hold all
   history. This is the first of their arrival dates that tidemark_recent_days allows. #}
{% macro tidemark_deferred_floor(name) %}
    {% set recent = tidemark_days_var('tidemark_recent_days') %}
    {% set node = tidemark_node(name) if recent is not none else none %}
    {% set relation = ref(name) %}
    {% if node is none or (relation.database, relation.schema) == (node.database, node.schema) %}
        {{ return(tidemark_earliest_day()) }}
    {% endif %}
    {% set state = tidemark_state(relation) %}
    {{ return(state.intake.cutoff_day - recent if state else tidemark_earliest_day()) }}
{% endmacro %}

{# Whether a row of the intake came from the source, and is no marker or signed copy. #}
{% macro tidemark_is_source_row() %}
    {{ return('(_is_accepted or _is_duplicate or _reasons is not null)') }}
{% endmacro %}
