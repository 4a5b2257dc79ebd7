{# Judging stored rows again under a changed contract, where the source no longer has them.

   A row that was valid has its typed values, and takes every change that those allow. A row
   that was quarantined has its raw values, and is read again from those. If they are masked
   or gone it keeps its verdict, so that *** is never published. A new field is null. #}

{# The steps to judged_rows in a run of the intake: the source's rows, and any that it judges
   again. Those have the _side 0, and the source's 1. #}
{% macro tidemark_rows_of_plan(plan) -%}
    {% set feed = plan.feed -%}
    {% set contract = feed.contract -%}
    {% set no_values = [] -%}
    {% for column in plan.retired -%}
        {% do no_values.append('(select ' ~ column ~ ' from ' ~ this ~ ' where false) as ' ~ column) -%}
    {% endfor -%}
    {% if not plan.rejudge -%}
    {{ tidemark_judged_rows(feed, plan.arrived, no_values) }}
    {%- else -%}
    {% set columns = tidemark_carried_columns(contract, plan.retired) -%}
    {% set change = dict(plan.change, retired=plan.retired) -%}
    {% set kinds = tidemark_kinds_of_stored_rows(contract, change) -%}
    {% set skips_rejected = plan.comparison and (contract.previous_key or change.has_new_meaning) -%}
    {% set markers_move = contract.has_deletes and not contract.arrival and '_is_delete' in change.stored -%}
    -- The source's rows.
    read_rows as (
        with {{ tidemark_checked_rows(feed, plan.arrived) }}

        {{ tidemark_judged_select(contract, no_values + ['coalesce(' ~ (contract.where or 'true') ~ ', false) as _is_input']) }}
    ),

    -- The stored rows that are judged again.
    stored_rows as (
        select *
        from {{ this }}
        {%- if skips_rejected %}
        -- One that the source has, and that is now rejected, must not stay as a version or leave a marker for its previous key.
        left join (
            select distinct _arrived_at as _rejected_at{% for field in contract.key %}, {{ field.column }} as _rejected_{{ loop.index }}{% endfor %}
            {%- if markers_move %}, _is_delete as _rejected_marker{% for field in contract.sequence %}, {{ field.column }} as _rejected_rank_{{ loop.index }}{% endfor %}{% endif %}
            from read_rows
            where case when _is_input then _reasons is not null else {{ 'true' if change.has_new_meaning else 'false' }} end and {{ tidemark_within('_arrival_date', plan.read) }}
        ) as _rejected on ({{ tidemark_stored_arrival(contract) }} = _rejected_at
            {%- if markers_move %}
            -- A marker with no event has moved on with the cutoff's date.
            or (_is_delete and _rejected_marker and _rejected_at > _arrived_at and {{ tidemark_within('_arrival_date', plan.read) }}
            {%- for field in contract.sequence %} and {{ tidemark_converted(field, change.origins[field.name]) }} = _rejected_rank_{{ loop.index }}{% endfor %})
            {%- endif %})
            {%- for field in contract.key %} and {{ tidemark_converted(field, change.origins[field.name]) }} = _rejected_{{ loop.index }}{% endfor %}
        {%- endif %}
        where
            {{ tidemark_within('_arrival_date', plan.rejudge) }}{{ ' and _rejected_at is null' if skips_rejected else '' }}
            and {{ tidemark_is_source_row() }}
            and not {{ tidemark_erased_rows(contract) }}
            {%- if '_is_previous' in change.stored %}
            and not coalesce(_is_previous, false)
            {%- endif %}
            {%- if plan.comparison is none %}
            and {{ tidemark_stored_arrival_date(contract) }} < {{ tidemark_date(plan.start) }}
            {%- endif %}
    ),

    -- Those that were valid, from their typed values.
    rejudged_typed_rows as (
        {{ tidemark_rejudge_typed(feed, change, kinds.typed) }}
    ),

    -- Those that were quarantined, from their raw values.
    rejudged_raw_rows as (
        {{ tidemark_rejudge_raw(feed, change, kinds.raw) }}
    ),

    -- All of them, with those that keep their verdicts.
    judged_rows as (
        select
            {{ tidemark_list(columns + ['1 as _side']) }}
        from read_rows
        where _is_input
        union all
        select
            {{ tidemark_list(columns + ['0 as _side']) }}
        from rejudged_raw_rows
        union all
        {#- A null takes the type of the source's column only if it stands in the union itself. #}
        select
            {{ tidemark_stored_items(columns + ['0 as _side'], tidemark_raw_columns(contract) | map('first') | list) }}
        from rejudged_typed_rows
        union all
        {{ tidemark_keep_verdicts(contract, change, kinds.kept) }}
    )
    {%- endif %}
{%- endmacro %}

{# For each field by its name: the stored columns with its typed and raw values, or none,
   the family of the first and whether the second is text, and what has changed about reading it. #}
{% macro tidemark_stored_origins(contract, old, new, stored) %}
    {% set names = {} %}
    {% for name in stored %}
        {% do names.update({tidemark_name_id(name): name}) %}
    {% endfor %}
    {% set before = tidemark_terms_by_id(old) %}
    {% set origins = {} %}
    {% for field in contract.fields %}
        {% set terms = new.fields[loop.index0] %}
        {% set was = before.get(terms.id) or tidemark_predecessor(terms, old, tidemark_terms_by_id(new)) or {'id': terms.id} %}
        {% set name = names.get(was.id) %}
        {% set raw = stored.get('_raw_' ~ (was.get('position') or name)) if name else none %}
        {% do origins.update({field.name: {
            'typed': stored[name].sql if name else none,
            'family': tidemark_type_family(stored[name].type) if name else none,
            'id': was.id,
            'is_new': 'places' not in was,
            'is_reread': was.get('reading', terms.reading) != terms.reading,
            'is_moved': 'places' in was and was.places[0][0] not in (terms.places | map('first') | list),
            'raw': raw.sql if raw else none,
            'is_text': raw is not none and tidemark_type_family(raw.type) == 'string'
        }}) %}
    {% endfor %}
    {{ return(origins) }}
{% endmacro %}

{# Conditions that divide the stored rows into the three kinds above. A row that was valid
   once keeps its typed values in quarantine, unless one of them did not fit a new type. #}
{% macro tidemark_kinds_of_stored_rows(contract, change) %}
    {% set no_raw_values = [] %}
    {% set masked = ['false'] %}
    {% for field in contract.fields if change.origins[field.name].raw %}
        {% set origin = change.origins[field.name] %}
        {% do no_raw_values.append(origin.raw ~ ' is null') %}
        {% if origin.is_text %}
            {% do masked.append(origin.raw ~ (" = '***'" if tidemark_is_text(field) else ' is not null')) %}
        {% endif %}
    {% endfor %}
    {% if contract.payload %}
        {% do masked.append("_payload = '***'" if '_payload' in change.stored else 'true') %}
    {% endif %}
    {# A delete marker has no event. Any quarantined row may have its key. #}
    {% set signs = ['false'] %}
    {% for field in contract.fields if field == contract.event or (field.name in (contract.kept_on_delete or []) and field not in contract.key) %}
        {% do signs.append(change.origins[field.name].typed ~ ' is not null') if change.origins[field.name].typed else none %}
    {% endfor %}
    {% set was_valid = '(' ~ ((['(' ~ (signs | join(' or ')) ~ ')'] + no_raw_values) | join(' and ')) ~ ')' %}
    {% set typed = '(_reasons is null or (' ~ was_valid ~ " and _reasons not like '%type:%'))" %}
    {% set did_not_fit = '(' ~ ((["_reasons like '%type:%'"] + no_raw_values) | join(' and ')) ~ ')' %}
    {% set lost = '(' ~ did_not_fit ~ ' or coalesce(' ~ (masked | join(' or ')) ~ ', false) or _arrival_date < '
        ~ tidemark_date(change.raw_was_from) ~ ')' %}
    {{ return({'typed': typed, 'raw': 'not ' ~ typed ~ ' and not ' ~ lost, 'kept': 'not ' ~ typed ~ ' and ' ~ lost}) }}
{% endmacro %}

{% macro tidemark_is_text(field) %}
    {{ return((field.paths | length) > 0 or field.stored_in[0][1] in ['string', 'json']) }}
{% endmacro %}

{% macro tidemark_stored_arrival_date(contract) %}
    {{ return('_arrival_date' if contract.arrives_by_date else tidemark_local_date('_arrived_at', contract.zone)) }}
{% endmacro %}

{# A date starts at another instant in another zone. #}
{% macro tidemark_stored_arrival(contract) %}
    {% set midnight = '(' ~ tidemark_day_number('_arrival_date') ~ ' * ' ~ tidemark_day_length() ~ ')' %}
    {{ return(tidemark_from_local(midnight, contract.zone) if contract.arrives_by_date else '_arrived_at') }}
{% endmacro %}

{# A row that is judged again gets a new checksum, so that whatever was built from it follows. #}
{% macro tidemark_rejudged_items(contract, change) -%}
    {% for column in change.retired -%}
    {{ 'case when false then ' ~ column ~ ' end as ' if column in change.purged else '' }}{{ column }},
    {% endfor -%}
    {{ tidemark_stored_arrival(contract) }} as _arrived_at,
    {{ tidemark_stored_arrival_date(contract) }} as _arrival_date,
    {{ tidemark_checksum(contract.definition, ['_checksum']) }} as _checksum
{%- endmacro %}

{# A stored raw value, in the form in which the contract now reads it. #}
{% macro tidemark_stored_raw(field, origin) %}
    {% if tidemark_is_text(field) %}
        {{ return(tidemark_cast(origin.raw or 'null', 'string')) }}
    {% endif %}
    {% set type = field.stored_in[0][1] %}
    {{ return(origin.raw if origin.raw and not origin.is_text else tidemark_cast('null', 'timestamp' if type == 'datetime' else type)) }}
{% endmacro %}

{# Whether a stored value, typed or raw, is one of the field's missing_values. #}
{% macro tidemark_means_none(field, value, family, is_raw=false) %}
    {% set is_text = family == 'string' or field.type in ['string', 'json'] %}
    {% set listed = field.missing['texts' if is_text else 'raw' if is_raw else 'typed'] if field.missing else [] %}
    {% set is_time = is_raw and not is_text and field.stored_in[0][1] in ['timestamp', 'datetime'] %}
    {% set compared = tidemark_cast(value, 'string') if is_text else tidemark_column_micros(value) if is_time else value %}
    {{ return('coalesce(' ~ compared ~ ' in (' ~ (listed | join(', ')) ~ '), false)' if listed else 'false') }}
{% endmacro %}

{# A stored typed value in the field's present type, or null if it does not fit. #}
{% macro tidemark_converted(field, origin) %}
    {% set value, is_text = origin.typed, origin.family == 'string' %}
    {% set exact = {'integer': tidemark_exact_integer, 'decimal': tidemark_exact_decimal, 'float': tidemark_exact_float} %}
    {% if not value or field.type in ['string', 'json'] %}
        {{ return(tidemark_cast(value or 'null', 'string' if field.type == 'json' else field.type)) }}
    {% elif field.round and origin.is_reread %}
        {{ return(exact[field.type](field.round[1](value, field.round[0], is_text))) }}
    {% elif is_text and field.type == 'timestamp' %}
        {{ return(tidemark_from_epoch('(' ~ tidemark_parse_wall(value) ~ ' - ' ~ tidemark_parse_offset(value) ~ ')')) }}
    {% elif is_text %}
        {{ return({
            'integer': tidemark_parse_integer, 'decimal': tidemark_parse_decimal, 'float': tidemark_parse_float,
            'boolean': tidemark_parse_boolean, 'date': tidemark_parse_date
        }[field.type](value)) }}
    {% endif %}
    {{ return(exact[field.type](value) if field.type in exact else tidemark_cast(value, field.type)) }}
{% endmacro %}

{# By field, the last arrival date whose rows had expired before it was added. A state
   that does not say leaves that open for every field, up to its last change. #}
{% macro tidemark_unknown_to(contract, origins, previous, clock) %}
    {% set unknown_to = {} %}
    {% set before = previous.unknown_to %}
    {% for field in (contract.fields if clock.expired >= tidemark_earliest_day() else []) %}
        {% set origin = origins[field.name] %}
        {% set day = clock.expired if origin.is_new else previous.changed_day if before is none else before.get(origin.id) %}
        {% do unknown_to.update({tidemark_name_id(field.name): day}) if day is not none else none %}
    {% endfor %}
    {{ return(unknown_to) }}
{% endmacro %}

{# When a stored null may stand for a value that was never stored, or none if it cannot. #}
{% macro tidemark_may_be_unknown(contract, change, field) %}
    {% set day = tidemark_never() if contract.keeps_versions else change.unknown_to.get(tidemark_name_id(field.name)) %}
    {% set reasons = (['_arrival_date <= ' ~ tidemark_date(day)] if day is not none else [])
        + (['_is_delete'] if contract.has_deletes and field.name not in contract.kept_on_delete else []) %}
    {{ return('(' ~ (reasons | join(' or ')) ~ ')' if reasons else none) }}
{% endmacro %}

{# source.where for stored rows. A clause lets a row pass whose value for it was never stored. #}
{% macro tidemark_stored_input(contract, change, has_payload) -%}
    where true
    {%- for name, sql in contract.clauses if name or has_payload %}
    {%- set field = tidemark_named(contract.fields, [name])[0] if name else none %}
    {%- set unknown = tidemark_may_be_unknown(contract, change, field) if field else none %}
    and ({{ sql }}{{ ' or (' ~ field.column ~ ' is null and ' ~ unknown ~ ')' if unknown else '' }})
    {%- endfor %}
{%- endmacro %}

{# The rules also look at the columns that reading leaves behind, but only to see whether
   a value was there and could be read. So those get stand-ins. #}
{% macro tidemark_rejudge_typed(feed, change, condition) -%}
    {% set contract = feed.contract -%}
    {% set weighed = (contract.fields | selectattr('column', 'eq', (contract.hold or {}).get('weight')) | list + [none])[0] -%}
    {#- A value may be a default, which weighs nothing, and a delete marker has none. So the stored weight stays where it can. -#}
    {% set keeps_weight = weighed and change.weighed and tidemark_bare(change.origins[weighed.name].typed or '') == tidemark_bare(change.weighed) -%}
    with converted_rows as (
        select
            {%- for field in contract.fields %}
            {%- set origin = change.origins[field.name] %}
            {%- set is_there = origin.typed ~ ' is not null' if origin.typed else 'false' %}
            {%- if origin.typed and origin.is_reread and field.missing %}
            {%- set is_there = is_there ~ ' and not ' ~ tidemark_means_none(field, origin.typed, origin.family) %}
            {%- endif %}
            {#- A null that was warned of as unreadable was not missing, and takes no default. #}
            {%- if field.default and '_warnings' in change.stored and field.type not in ['date', 'timestamp'] %}
            {%- set warned = tidemark_text(',type:' ~ field.name ~ ',') %}
            {%- set is_there = '(' ~ is_there ~ " or replace(',' || _warnings || ',', " ~ warned ~ ", '') != ',' || _warnings || ',')" %}
            {%- endif %}
            {%- if field.default or (origin.typed and origin.is_reread and field.missing) %}
            case when {{ is_there }} then {{ tidemark_converted(field, origin) }} else {{ field.default or 'null' }} end as {{ field.column }},
            {%- else %}
            {{ tidemark_converted(field, origin) }} as {{ field.column }},
            {%- endif %}
            {%- for step in (['raw', 'epoch', 'wall', 'offset'] if field.type == 'timestamp' else ['raw']) %}
            case when {{ is_there }} then 1 end as _{{ step }}_{{ field.handle }},
            {%- endfor %}
            {%- if field.paths %}
            'string' as _kind_{{ field.handle }},
            {%- endif %}
            {%- endfor %}
            {%- if contract.payload %}
            '{}' as _payload,
            true as _is_object,
            {%- endif %}
            {%- if weighed and '_amount' in change.stored %}
            case when {{ 'true' if keeps_weight else '_is_delete' if '_is_delete' in change.stored else 'false' }} then _amount end as _stored_amount,
            {%- endif %}
            {{ tidemark_rejudged_items(contract, change) }}
        from stored_rows
        where {{ condition }}
    ),

    typed_rows as (
        select *
        {%- if weighed %}
        {%- set weight = 'abs(' ~ tidemark_exact_decimal(weighed.column) ~ ')' %},
        {{ '_stored_amount' if keeps_weight else 'coalesce(_stored_amount, ' ~ weight ~ ')' if '_amount' in change.stored else weight }} as _amount
        {%- endif %}
        from converted_rows
    ),

    {{ tidemark_ruled_rows(feed, change.retired, has_raw_values=false) }}

    {{ tidemark_judged_select(contract, change.retired, has_no_raw_values=true) }}
    {{ tidemark_stored_input(contract, change, has_payload=false) }}
{%- endmacro %}

{% macro tidemark_rejudge_raw(feed, change, condition) -%}
    {% set contract = feed.contract -%}
    {% set payload = '_payload' if '_payload' in change.stored else tidemark_cast('null', 'string') -%}
    with source_rows as (
        select
            {%- for field in contract.fields %}
            {%- set raw = tidemark_stored_raw(field, change.origins[field.name]) %}
            {%- set is_missing = tidemark_means_none(field, raw, 'string' if tidemark_is_text(field) else none, is_raw=true) %}
            {{ 'case when not ' ~ is_missing ~ ' then ' ~ raw ~ ' end' if field.missing else raw }} as {{ field.raw }},
            {%- endfor %}
            {%- if contract.payload %}
            {{ payload }} as _payload,
            {{ contract.payload.document(payload) }} as _document,
            {%- endif %}
            {{ tidemark_rejudged_items(contract, change) }}
        from stored_rows
        where {{ condition }}
    ),

    {% if contract.payload -%}
    payload_rows as (
        select
            *,
            {%- for field in contract.fields if field.paths %}
            coalesce(
                {#- An earlier place may hold one of the missing_values, of another kind. #}
                {%- for path in (field.paths[1:] and field.paths) %}
                case when {{ contract.payload.value('_document', path) }} = {{ field.raw }} then {{ contract.payload.kind(path) }} end,
                {%- endfor %}
                {% for path in field.paths %}{{ contract.payload.kind(path) }}, {% endfor %}'string'
            ) as _kind_{{ field.handle }},
            {%- endfor %}
            coalesce({{ contract.payload.kind([]) }} = 'object', false) as _is_object
        from source_rows
    ),

    {% endif -%}
    {{ contract.types(feed) }},

    {{ tidemark_ruled_rows(feed, change.retired) }}

    {{ tidemark_judged_select(contract, change.retired) }}
    {{ tidemark_stored_input(contract, change, has_payload=true) }}
{%- endmacro %}

{# The rows that keep their verdicts, in the columns of judged_rows. #}
{% macro tidemark_keep_verdicts(contract, change, condition) -%}
    {% set values = {
        '_arrival_date': tidemark_stored_arrival_date(contract),
        '_arrived_at': tidemark_stored_arrival(contract),
        '_checksum': '_checksum',
        '_reasons': '_reasons',
        '_is_delete': 'false',
        '_amount': '_amount' if '_amount' in change.stored else 'null'
    } -%}
    {% for field in (contract.key if contract.keeps_versions else []) -%}
        {% do values.update({field.column: tidemark_cast(change.origins[field.name].typed or 'null', field.type)}) -%}
    {% endfor -%}
    {% for column, is_masked in tidemark_raw_columns(contract) -%}
        {% set field = contract.fields[loop.index0] if column != '_payload' else none -%}
        {% set stored = change.origins[field.name].raw if field else (column if column in change.stored else none) -%}
        {% set value = tidemark_stored_raw(field, change.origins[field.name]) if field else stored -%}
        {% do values.update({column: 'null' if not stored else 'case when ' ~ stored ~ " is not null then '***' end" if is_masked else value}) -%}
    {% endfor -%}
    select
        {%- for column in tidemark_carried_columns(contract, change.retired) %}
        {{ column if column in change.retired and column not in change.purged else values.get(column, 'null') }} as {{ column }},
        {%- endfor %}
        0 as _side
    from stored_rows
    where {{ condition }}
{%- endmacro %}

{# The stored rows that a run judges again, and does not read from the source. #}
{% macro tidemark_unread_stored_rows(contract, dates) -%}
    {{ tidemark_within('_arrival_date', dates.rejudge) }} and {{ tidemark_is_source_row() }}
    and {{ tidemark_stored_arrival_date(contract) }} < {{ tidemark_date(dates.start) }}
{%- endmacro %}

{# A stored value that a field's new type cannot hold would be gone for good, even after a rollback. #}
{% macro tidemark_guard_narrowed_types(contract, dates) %}
    {% set change = dates.change %}
    {% for field in (contract.fields if dates.rejudge and not tidemark_flag_var('tidemark_allow_history_loss') else []) if change.origins[field.name].family not in [none, field.type] %}
        {% set origin = change.origins[field.name] %}
        {% set sql -%}
            select count(*) as row_count
            from {{ this }}
            where
                {{ tidemark_unread_stored_rows(contract, dates) }}
                and {{ origin.typed }} is not null and {{ tidemark_converted(field, origin) }} is null
                and not {{ tidemark_means_none(field, origin.typed, origin.family) }}
        {%- endset %}
        {% set rows = tidemark_query('values that do not fit', sql)[0][0] | int %}
        {% if rows > 0 %}
            {% do tidemark_stop(
                'This run would lose history: in ' ~ rows ~ ' rows of expired dates, ' ~ field.name ~ ' has a value that is no ' ~ field.type
                ~ '. Keep its old type or set round or, to go ahead without them, add --vars "{tidemark_allow_history_loss: true}".'
            ) %}
        {% endif %}
    {% endfor %}
{% endmacro %}

{# Says what a catch-up cannot recover from the dates that the source has expired. #}
{% macro tidemark_log_losses(contract, dates) %}
    {% set change = dates.change %}
    {% set sql -%}
        select
            count(*) as row_count,
            count(case when {{ tidemark_kinds_of_stored_rows(contract, change).kept }} then 1 end) as kept_rows
            {%- for field in tidemark_named(contract.fields, contract.clauses | map('first') | list) %},
            count(case when {{ change.origins[field.name].typed or 'null' }} is null and _arrival_date <= {{ tidemark_date(
                change.unknown_to.get(tidemark_name_id(field.name), tidemark_earliest_day() - 1)
            ) }} then 1 end) as unknown_{{ loop.index }}
            {%- endfor %}
        from {{ this }}
        where {{ tidemark_unread_stored_rows(contract, dates) }}
    {%- endset %}
    {% set counts = tidemark_query('rows to judge again', sql)[0] | map('int') | list if dates.rejudge else [0] %}
    {% for field in contract.fields %}
        {% set origin = change.origins[field.name] %}
        {% if origin.is_new and change.unknown_to %}
            {% do tidemark_log('the new field ' ~ field.name ~ ' is null on the dates that the source has expired.') %}
        {% elif counts[0] and (origin.is_moved or origin.is_reread) %}
            {% do tidemark_log(
                field.name ~ ' cannot be read again in ' ~ counts[0] ~ ' rows of expired dates. They keep the values '
                ~ ('from its former place' if origin.is_moved else 'that were stored') ~ ', under its present type, round and missing_values.'
            ) %}
        {% endif %}
    {% endfor %}
    {% for name in contract.clauses | map('first') | reject('none') %}
        {% if counts[0] and counts[loop.index + 1] %}
            {% do tidemark_log('source.where cannot be applied to ' ~ counts[loop.index + 1] ~ ' rows of expired dates, which have no stored ' ~ name ~ '. They stay.') %}
        {% endif %}
    {% endfor %}
    {% if counts[0] %}
        {% do tidemark_log(
            'judges ' ~ counts[0] ~ ' rows of expired dates again from what is stored. ' ~ counts[1]
            ~ ' of them cannot be recovered and keep their verdicts, because their raw values are masked or gone.'
        ) %}
    {% endif %}
{% endmacro %}
