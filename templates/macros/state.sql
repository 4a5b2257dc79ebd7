{# The intake keeps its state in one row, written by the statement that writes
   its data, so the two cannot part. The ledger and the partials copy that row
   to say how far they have come.

   build         the invocation that first built the intake
   read          how many times the source has been read since
   runs          the invocations of the recent reads
   cutoff        the last cutoff, and cutoff_day its date
   may_lag       whether the source may not have had all rows up to it yet
   floor         the first arrival date, under tidemark_recent_days
   expired       the last arrival date that the source no longer has in full
   unchecked_to  expired as of the build, unless that loss was allowed
   raw_from      the first arrival date that keeps its raw values
   starts        [read, first arrival date rewritten], for recent reads #}
{% macro tidemark_state(relation) %}
    {% if not execute or flags.EMPTY or load_relation(relation) is none %}
        {{ return(none) }}
    {% endif %}
    {% set sql -%}
        select _state, _definition
        from {{ relation.render() }}
        where _arrival_date = {{ tidemark_date(tidemark_never()) }}
    {%- endset %}
    {% set rows = tidemark_query('state of ' ~ relation.identifier, sql) %}
    {% if not rows %}
        {{ return(none) }}
    {% endif %}
    {{ return({
        'text': rows[0][0],
        'intake': fromjson(rows[0][0]),
        'definition': rows[0][1]
    }) }}
{% endmacro %}

{# The first arrival date that the intake has rewritten since a given read. #}
{% macro tidemark_rewritten_since(intake, read) %}
    {% for start in intake.starts %}
        {% if start[0] > read %}
            {{ return(start[1]) }}
        {% endif %}
    {% endfor %}
    {{ return(tidemark_never()) }}
{% endmacro %}

{# Adds a read to the list of starts. Entries that it covers are dropped, and
   the oldest are merged, which only makes a lagging table read more. #}
{% macro tidemark_add_start(starts, read, first_day) %}
    {% set kept = namespace(starts=[]) %}
    {% for start in starts %}
        {% if start[1] < first_day %}
            {% set kept.starts = kept.starts + [start] %}
        {% endif %}
    {% endfor %}
    {% set all = kept.starts + [[read, first_day]] %}
    {% if (all | length) > 60 %}
        {{ return([[all[1][0], all[0][1]]] + all[2:]) }}
    {% endif %}
    {{ return(all) }}
{% endmacro %}

{# Which arrival dates this table must take from the intake again (rewritten)
   and which it keeps. With another definition the ledger takes them all;
   partials stop, since their columns may differ too. So that a rebuilt, restored
   or cloned intake is taken whole, this table's read must be one of its own. #}
{% macro tidemark_catch_up(intake, definition, partials=false, whole=false) %}
    {% set theirs = tidemark_state(intake) %}
    {% if theirs is none %}
        {{ return({
            'rewritten': 'false',
            'kept': 'false',
            'markers': tidemark_markers(none, none, none),
            'cutoff': 0,
            'cutoff_day': 0
        }) }}
    {% endif %}

    {% if not partials %}
        {% do tidemark_guard_rebuilt_intake(intake, theirs.intake) %}
    {% endif %}

    {% set plan = namespace(first_day=tidemark_dawn()) %}
    {% if is_incremental() and not whole %}
        {% set ours = tidemark_state(this) %}
        {% if ours is none %}
        {% elif ours.definition != definition %}
            {% if partials %}
                {% do tidemark_stop_for_refresh(model.name) %}
            {% endif %}
        {% elif ours.intake.runs[-1] in theirs.intake.runs and not flags.FULL_REFRESH %}
            {% set plan.first_day = tidemark_rewritten_since(
                theirs.intake, ours.intake.read
            ) %}
        {% endif %}
    {% endif %}
    {% set rewritten = '_arrival_date >= ' ~ tidemark_date(plan.first_day) %}
    {% if partials %}
        {% do tidemark_guard_partitions(
            intake.render(),
            '_arrival_date',
            tidemark_arrivals_from(plan.first_day),
            theirs.intake.cutoff_day - plan.first_day
        ) %}
    {% endif %}
    {{ return({
        'rewritten': rewritten,
        'kept': '_arrival_date < ' ~ tidemark_date(plan.first_day),
        'markers': tidemark_markers(plan.first_day, theirs.text, definition),
        'cutoff': theirs.intake.cutoff,
        'cutoff_day': theirs.intake.cutoff_day
    }) }}
{% endmacro %}

{# Stops unless the ledger describes this table as it stands. Otherwise a model
   would stamp rows with the version of other rows. #}
{% macro tidemark_check_in_step(table, committed, definition=none) %}
    {% set state = tidemark_state(table) %}
    {% if state is none and committed is none %}
    {% elif state is none or committed is none or state.text != committed.text %}
        {% do tidemark_stop(
            table.identifier ~ ' and its ledger are not from the same run.'
            ~ ' Build them first: dbt run --select +' ~ model.name
        ) %}
    {% elif definition is not none and state.definition != definition %}
        {% do tidemark_stop_for_refresh(model.name ~ '_partials') %}
    {% endif %}
{% endmacro %}

{# Stops if a table has lost arrival dates, as it does where partitions expire.
   Otherwise a model would take what is left of a day for all of it. #}
{% macro tidemark_check_dates_kept(table, dates, intake) %}
    {% if dates and tidemark_is_building() %}
        {% set sql -%}
            select count(distinct _arrival_date) as date_count
            from {{ table.render() }}
            where {{ tidemark_among('_arrival_date', dates) }}
        {%- endset %}
        {% set rows = tidemark_query('dates kept', sql) %}
        {% if (rows[0][0] | int) < (dates | length) %}
            {% do tidemark_stop(
                table.identifier ~ ' has lost arrival dates that its ledger counts,'
                ~ ' from ' ~ tidemark_iso_date(dates[0]) ~ ' on. Make sure that its'
                ~ ' partitions do not expire, and restore it, or rebuild it from the'
                ~ ' source: dbt run --full-refresh --select ' ~ intake.identifier ~ '+'
            ) %}
        {% endif %}
    {% endif %}
{% endmacro %}

{# A row for the state, and one for each stored date that is read again: dbt
   replaces only the dates that it gets rows for. #}
{% macro tidemark_markers(replaced_from, state, definition) -%}
    select * from (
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
    where {{ tidemark_between('_arrival_date', replaced_from, tidemark_never() - 1) }}
    group by _arrival_date
    {%- endif %}
{%- endmacro %}
