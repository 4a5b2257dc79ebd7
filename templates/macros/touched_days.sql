{# The days that a model must recompute, for generated and hand-written models.

   contract    the contract's name
   lookback    days; a day whose only new rows are later than this waits
   cumulative  true if each day also depends on all earlier days
   intake, ledger    those models' names, if the contract renames them

   It returns:
   days        the days, as a list of YYYY-MM-DD
   rows        a condition that keeps the rows of stg_<contract> that they need
   versions    a select of _day and _version for them; the model must store
               _version on at least one row of each day

   A hand-written model recomputes every day when its file changes. The other
   arguments are for generated models. #}
{% macro tidemark_touched_days(
    contract, lookback=none, cumulative=false, intake=none, ledger=none,
    definition=none, filter=none, partials=none
) %}
    {% set ledger_table = ref(ledger or contract ~ '_ledger') %}
    {% set committed = tidemark_state(ledger_table) %}
    {% set intake_table = ref(intake or contract ~ '_intake') %}
    {% do tidemark_check_in_step(intake_table, committed) %}
    {% if partials is not none %}
        {% do tidemark_check_in_step(partials, committed, definition) %}
    {% endif %}
    {% set scope = namespace(
        ledger=ledger_table,
        filter=filter,
        cumulative=cumulative,
        definition=definition or 'own-file',
        salt=''
    ) %}
    {% if definition is none and execute %}
        {% set scope.salt = model.checksum.checksum %}
    {% endif %}

    {% set due = namespace(days=[], arrivals=[]) %}
    {% if committed is not none %}
        {% if filter is not none and filter not in committed.definition %}
            {% do tidemark_stop(
                ledger_table.identifier ~ ' does not know this model yet.'
                ~ ' Build it first: dbt run --select +' ~ model.name
            ) %}
        {% endif %}
        {% set sql = tidemark_due_days(scope, tidemark_lookback(lookback, cumulative)) %}
        {% for row in tidemark_query('touched days', sql) %}
            {% if row[0] == 'day' %}
                {% set due.days = due.days + [row[1] | int] %}
            {% elif row[0] == 'arrival' %}
                {% set due.arrivals = due.arrivals + [row[1] | int] %}
            {% else %}
                {% do tidemark_stop_for_refresh(model.name) %}
            {% endif %}
        {% endfor %}
    {% endif %}

    {% do tidemark_check_dates_kept(
        intake_table if partials is none else partials, due.arrivals, intake_table
    ) %}

    {% set days = tidemark_within_limit(due.days) %}
    {% set needed = namespace(days=tidemark_among('_day', days)) %}
    {% if cumulative and days %}
        {% set needed.days = '_day <= ' ~ tidemark_date(days[-1]) %}
    {% endif %}
    {% set versions -%}
        {{ tidemark_note_days(days) }}
        select
            _day,
            _least_checksum,
            {{ tidemark_date_text('_day') }} || ' {{ scope.definition }} ' || digest
            || ' ' || settled_digest || ' {{ invocation_id }}' as _version
        from ({{ tidemark_expected_versions(ledger_table, filter, cumulative, scope.salt) }}) as expected
        where {{ tidemark_among('_day', days) }}
    {%- endset %}
    {{ return({
        'days': tidemark_iso_dates(days),
        'day_numbers': days,
        'rows': tidemark_among('_arrival_date', due.arrivals) ~ '\nand ' ~ needed.days,
        'versions': versions,
        'scope': scope
    }) }}
{% endmacro %}

{# A run that rereads the source is a repair, and defers nothing. #}
{% macro tidemark_lookback(configured, cumulative) %}
    {% set given = tidemark_days_var('tidemark_lookback_days') %}
    {% if cumulative or tidemark_days_var('tidemark_reread_days') is not none %}
        {{ return(none) }}
    {% elif given is none %}
        {{ return(configured) }}
    {% endif %}
    {{ return(given) }}
{% endmacro %}

{# The days that tidemark_rebuild_from and _to name, as [first, last]. #}
{% macro tidemark_rebuild_range() %}
    {% set range = namespace(
        first=tidemark_date_var('tidemark_rebuild_from'),
        last=tidemark_date_var('tidemark_rebuild_to')
    ) %}
    {% if range.first is none and range.last is none %}
        {{ return(none) }}
    {% elif range.first is none %}
        {% set range.first = tidemark_day_of('0001-01-01') %}
    {% elif range.last is none %}
        {% set range.last = tidemark_day_of('9999-12-31') %}
    {% elif range.first > range.last %}
        {% do exceptions.raise_compiler_error(
            'tidemark_rebuild_from is after tidemark_rebuild_to.'
        ) %}
    {% endif %}
    {{ return([range.first, range.last]) }}
{% endmacro %}

{# Rows of (kind, day number): each day that is due, each arrival date that
   holds rows for them, and any day that another definition built. #}
{% macro tidemark_due_days(scope, lookback) -%}
    {% set rebuild = tidemark_rebuild_range() -%}
    with expected as (
        {{ tidemark_expected_versions(scope.ledger, scope.filter, scope.cumulative, scope.salt) }}
    ),
    {%- if is_incremental() %}

    built as (
        {{ tidemark_stored_versions(this) }}
    ),

    differing as (
        select coalesce(expected._day, built._day) as _day,
            expected.digest is distinct from built.digest as differs
        from expected
        full outer join built on expected._day = built._day
    ),

    due as (
        select distinct _day
        from differing
        where
            differs
            {%- if lookback is not none %}
            and _day not in ({{ tidemark_deferred_days(scope, lookback) }})
            {%- endif %}
            {%- if rebuild is not none %}
            or {{ tidemark_between('_day', rebuild[0], rebuild[1]) }}
            {%- endif %}
    )
    {%- else %}

    due as (
        select _day from expected
    )
    {%- endif %}

    select 'day' as kind, {{ tidemark_day_number('_day') }} as day_number
    from due
    union all
    select distinct 'arrival' as kind, {{ tidemark_day_number('_arrival_date') }} as day_number
    from {{ scope.ledger.render() }}
    where
        {{ tidemark_filtered(scope.filter) }}
        and is_published
        {%- if scope.cumulative %}
        and _day <= (select max(due._day) from due)
        {%- else %}
        and _day in (select due._day from due)
        {%- endif %}
    {%- if is_incremental() and not scope.salt %}
    union all
    select distinct 'changed' as kind, 0 as day_number
    from built
    where model_definition != '{{ scope.definition }}'
    {%- endif %}
    order by 1, 2
{%- endmacro %}

{# A day waits if the model holds it as it stood before some arrival date, and
   from that date on it has only late rows whose keys have no other version.
   The model may also hold a part of that date: its settled digest says so.
   Where rows have versions that is not enough, since the part may have held a
   version that is now erased. Elsewhere the ledger's has_versions is null. #}
{% macro tidemark_deferred_days(scope, lookback) -%}
    select prefixes._day
    from (
        select
            _day,
            _arrival_date,
            rows_so_far - row_count as rows_before,
            {{ tidemark_digest_before(scope.salt) }} as digest_before,
            {{ tidemark_day_number('_arrival_date') }}
            - {{ tidemark_day_number('_day') }} as days_late,
            max(has_versions) over (
                partition by _day order by _arrival_date desc
            ) as has_versions_since
        from ({{ tidemark_arrival_totals(scope.ledger, scope.filter) }}) as totals
    ) as prefixes
    left join built on prefixes._day = built._day
    cross join (select count(*) as day_count from built) as whole_model
    cross join (
        select count(has_versions) as replaceable from {{ scope.ledger.render() }}
    ) as whole_ledger
    where
        whole_model.day_count > 0
        and prefixes.days_late > {{ lookback }}
        and prefixes.has_versions_since = 0
        and (
            built.digest = prefixes.digest_before
            or (
                whole_ledger.replaceable = 0
                and built.settled_digest = {{ tidemark_settled_digest('digest_before') }}
            )
            or (built._day is null and prefixes.rows_before = 0)
        )
{%- endmacro %}

{# More days than one statement may write are built a range at a time. #}
{% macro tidemark_within_limit(days) %}
    {% set limit = tidemark_partition_limit() %}
    {% if limit is none or (days | length) <= limit %}
        {{ return(days) }}
    {% endif %}
    {% set rebuild = tidemark_rebuild_range() %}
    {% set chosen = namespace(days=[]) %}
    {% for day in days %}
        {% if rebuild is none or (rebuild[0] <= day and day <= rebuild[1]) %}
            {% set chosen.days = chosen.days + [day] %}
        {% endif %}
    {% endfor %}
    {% if (chosen.days | length) > limit %}
        {% do tidemark_stop(
            model.name ~ ' would write ' ~ (chosen.days | length) ~ ' days, and one'
            ~ ' statement may write ' ~ limit ~ '. Build it in steps: run first'
            ~ ' with --vars "{tidemark_rebuild_from: '
            ~ tidemark_iso_date(chosen.days[0]) ~ ', tidemark_rebuild_to: '
            ~ tidemark_iso_date(chosen.days[limit - 1]) ~ '}", and then as usual.'
        ) %}
    {% endif %}
    {{ return(chosen.days) }}
{% endmacro %}
