{# Judging stored rows again under a changed contract, where the source no longer has them.

   A row that was valid has its typed values, and only the rules are applied to it. A row
   that was quarantined has its raw values, and is read again from those. If they are masked
   or gone it keeps its verdict, so that *** is never published. A new field is null. #}

{# The steps to judged_rows in a run of the intake: the source's rows, and any stored ones. #}
{% macro tidemark_rows_of_run(run) -%}
    {% set feed = run.feed -%}
    {% set contract = feed.contract -%}
    {% set no_values = [] -%}
    {% for column in run.retired -%}
        {% do no_values.append('(select ' ~ column ~ ' from ' ~ this ~ ' where false) as ' ~ column) -%}
    {% endfor -%}
    {% set stored_dates = tidemark_rejudged_dates(run) -%}
    {% if run.get('searched') -%}
    -- The rows of the earlier dates in which keys are looked up, which the intake has no copy of.
    _earlier_rows as (
        {{ tidemark_unfolded_rows(feed, this, [run.searched]) }}
    ),

    {% endif -%}
    {% if stored_dates is none -%}
    {{ tidemark_judged_rows(feed, run.arrived, no_values) }}
    {%- else -%}
    {% set columns = tidemark_list(tidemark_carried_columns(contract, run.retired)) -%}
    {% set kinds = tidemark_kinds_of_stored_rows(contract, run) -%}
    read_rows as (
        with {{ tidemark_checked_rows(
            feed, tidemark_arrived_on(feed, run.start, tidemark_never() - 1) if contract.mutable else run.arrived
        ) }}

        {{ tidemark_judged_select(contract, no_values) }}
        {%- if contract.where %}
        where {{ contract.where }}
        {%- endif %}
    ),

    stored_rows as (
        select _held.*
        from {{ this }} as _held
        where {{ stored_dates }} and _checksum is not null
        {%- if contract.mutable %}
            -- The versions that the source has since overwritten.
            and exists (
                select 1
                from read_rows
                where
                    read_rows._arrived_at > _held._arrived_at
                    {%- for field in contract.key %}
                    {%- set column = run.origins[field.name].typed %}
                    and {{ 'read_rows.' ~ field.column ~ ' = _held.' ~ column if column else 'false' }}
                    {%- endfor %}
            )
        {%- elif run.is_total %}
            and {{ tidemark_stored_arrival_date(contract) }} < {{ tidemark_date(run.start) }}
        {%- endif %}
    ),

    rejudged_typed_rows as (
        {{ tidemark_rejudge_typed(feed, run, kinds.typed) }}
    ),

    rejudged_raw_rows as (
        {{ tidemark_rejudge_raw(feed, run, kinds.raw) }}
    ),

    judged_rows as (
        select
            {{ columns }}
        from read_rows
        {%- if contract.mutable %}
        where _arrived_at <= {{ tidemark_time(run.cutoff) }}
        {%- endif %}
        union all
        select
            {{ columns }}
        from rejudged_raw_rows
        union all
        {#- A null takes the type of the source's column only if it stands in the union itself. #}
        select
            {{ tidemark_stored_items(
                tidemark_carried_columns(contract, run.retired), tidemark_raw_columns(contract) | map('first') | list
            ) }}
        from rejudged_typed_rows
        union all
        {{ tidemark_keep_verdicts(contract, run, kinds.kept) }}
    )
    {%- endif %}
{%- endmacro %}

{% macro tidemark_rejudged_dates(run) %}
    {% if run.get('rejudged_to') is not none %}
        {{ return(tidemark_between('_arrival_date', tidemark_earliest_day(), run.rejudged_to)) }}
    {% endif %}
    {{ return(tidemark_among('_arrival_date', run.rejudged) if run.rejudged else none) }}
{% endmacro %}

{# For each field by its name: the stored columns with its typed and raw values, or none,
   and whether the raw values are text. #}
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
            'raw': raw.sql if raw else none,
            'is_text': raw is not none and tidemark_type_family(raw.type) == 'string'
        }}) %}
    {% endfor %}
    {{ return(origins) }}
{% endmacro %}

{# Conditions that divide the stored rows into the three kinds above. A row that was valid
   once keeps its typed values in quarantine, unless one of them did not fit a new type. #}
{% macro tidemark_kinds_of_stored_rows(contract, run) %}
    {% set no_raw_values = [] %}
    {% set masked = ['false'] %}
    {% for field in contract.fields if run.origins[field.name].raw %}
        {% set origin = run.origins[field.name] %}
        {% do no_raw_values.append(origin.raw ~ ' is null') %}
        {% if origin.is_text %}
            {% do masked.append(origin.raw ~ (" = '***'" if tidemark_is_text(field) else ' is not null')) %}
        {% endif %}
    {% endfor %}
    {% if contract.payload %}
        {% do masked.append("_payload = '***'" if '_payload' in run.stored else 'true') %}
    {% endif %}
    {% set event = run.origins[contract.event.name].typed %}
    {% set was_valid = '(' ~ (([event ~ ' is not null' if event else 'false'] + no_raw_values) | join(' and ')) ~ ')' %}
    {% set typed = '(_reasons is null or (' ~ was_valid ~ " and _reasons not like '%type:%'))" %}
    {% set did_not_fit = '(' ~ ((["_reasons like '%type:%'"] + no_raw_values) | join(' and ')) ~ ')' %}
    {% set lost = '(' ~ did_not_fit ~ ' or coalesce(' ~ (masked | join(' or ')) ~ ', false) or _arrival_date < '
        ~ tidemark_date(run.raw_was_from) ~ ')' %}
    {{ return({'typed': typed, 'raw': 'not ' ~ typed ~ ' and not ' ~ lost, 'kept': 'not ' ~ typed ~ ' and ' ~ lost}) }}
{% endmacro %}

{% macro tidemark_is_text(field) %}
    {{ return((field.paths | length) > 0 or field.stored_in[0][1] in ['string', 'json']) }}
{% endmacro %}

{% macro tidemark_stored_arrival_date(contract) %}
    {{ return('_arrival_date' if contract.arrives_by_date else tidemark_local_date('_arrived_at', contract.zone)) }}
{% endmacro %}

{# A row that is judged again gets a new checksum, so that whatever was built from it follows. #}
{% macro tidemark_rejudged_items(contract, run) -%}
    {{ tidemark_list(run.retired + ['_arrived_at']) }},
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

{# The rules also look at the columns that reading leaves behind, but only to see whether
   a value was there and could be read. So those get stand-ins. #}
{% macro tidemark_rejudge_typed(feed, run, condition) -%}
    {% set contract = feed.contract -%}
    with converted_rows as (
        select
            {%- for field in contract.fields %}
            {%- set column = run.origins[field.name].typed %}
            {%- if column and field.type in ['integer', 'decimal', 'float'] %}
            {{ {'integer': tidemark_exact_integer, 'decimal': tidemark_exact_decimal, 'float': tidemark_exact_float}[field.type](column) }} as {{ field.column }},
            {%- else %}
            {{ tidemark_cast(column or 'null', 'string' if field.type == 'json' else field.type) }} as {{ field.column }},
            {%- endif %}
            {%- for step in (['raw', 'epoch', 'wall', 'offset'] if field.type == 'timestamp' else ['raw']) %}
            case when {{ column ~ ' is not null' if column else 'false' }} then 1 end as _{{ step }}_{{ field.handle }},
            {%- endfor %}
            {%- if field.paths %}
            'string' as _kind_{{ field.handle }},
            {%- endif %}
            {%- endfor %}
            {%- if contract.payload %}
            '{}' as _payload,
            true as _is_object,
            {%- endif %}
            {{ tidemark_rejudged_items(contract, run) }}
        from stored_rows
        where {{ condition }}
    ),

    typed_rows as (
        select *{% if contract.hold and contract.hold.amount %}, abs({{ tidemark_exact_decimal(contract.hold.weight) }}) as _amount{% endif %}
        from converted_rows
    ),

    {{ contract.rules(feed) }}

    {{ tidemark_judged_select(contract, run.retired, has_no_raw_values=true) }}
{%- endmacro %}

{% macro tidemark_rejudge_raw(feed, run, condition) -%}
    {% set contract = feed.contract -%}
    {% set payload = '_payload' if '_payload' in run.stored else tidemark_cast('null', 'string') -%}
    with source_rows as (
        select
            {%- for field in contract.fields %}
            {{ tidemark_stored_raw(field, run.origins[field.name]) }} as {{ field.raw }},
            {%- endfor %}
            {%- if contract.payload %}
            {{ payload }} as _payload,
            {{ contract.payload.document(payload) }} as _document,
            {%- endif %}
            {{ tidemark_rejudged_items(contract, run) }}
        from stored_rows
        where {{ condition }}
    ),

    {% if contract.payload -%}
    payload_rows as (
        select
            *,
            {%- for field in contract.fields if field.paths %}
            coalesce({% for path in field.paths %}{{ contract.payload.kind(path) }}, {% endfor %}'string') as _kind_{{ field.handle }},
            {%- endfor %}
            coalesce({{ contract.payload.kind([]) }} = 'object', false) as _is_object
        from source_rows
    ),

    {% endif -%}
    {{ contract.types(feed) }},

    {{ contract.rules(feed) }}

    {{ tidemark_judged_select(contract, run.retired) }}
{%- endmacro %}

{# The rows that keep their verdicts, in the columns of judged_rows. #}
{% macro tidemark_keep_verdicts(contract, run, condition) -%}
    {% set values = {
        '_arrival_date': tidemark_stored_arrival_date(contract),
        '_arrived_at': '_arrived_at',
        '_checksum': '_checksum',
        '_reasons': '_reasons',
        '_is_delete': 'false',
        '_amount': '_amount' if '_amount' in run.stored else 'null'
    } -%}
    {% for field in (contract.key if contract.mutable else []) -%}
        {% do values.update({field.column: tidemark_cast(run.origins[field.name].typed or 'null', field.type)}) -%}
    {% endfor -%}
    {% for column, is_masked in tidemark_raw_columns(contract) -%}
        {% set field = contract.fields[loop.index0] if column != '_payload' else none -%}
        {% set stored = run.origins[field.name].raw if field else (column if column in run.stored else none) -%}
        {% set value = tidemark_stored_raw(field, run.origins[field.name]) if field else stored -%}
        {% do values.update({column: 'null' if not stored else 'case when ' ~ stored ~ " is not null then '***' end" if is_masked else value}) -%}
    {% endfor -%}
    select
        {%- for column in tidemark_carried_columns(contract, run.retired) %}
        {{ column if column in run.retired else values.get(column, 'null') }} as {{ column }}{{ ',' if not loop.last else '' }}
        {%- endfor %}
    from stored_rows
    where {{ condition }}
{%- endmacro %}

{# Says what a catch-up cannot recover from the dates that the source has expired. #}
{% macro tidemark_log_losses(contract, run, previous) %}
    {% do run.update({'raw_was_from': previous.raw_from}) %}
    {% set unknown = [] %}
    {% for field in contract.fields if contract.retention and not run.origins[field.name].typed %}
        {% do unknown.append(field.name) %}
    {% endfor %}
    {% if unknown %}
        {% do tidemark_log('on the dates that the source has expired, these new fields are null: ' ~ (unknown | join(', ')) ~ '.') %}
    {% endif %}
    {% set dates = tidemark_rejudged_dates(run) %}
    {% if dates is not none and not contract.mutable %}
        {% set sql -%}
            select count(*) as row_count, count(case when {{ tidemark_kinds_of_stored_rows(contract, run).kept }} then 1 end) as kept_rows
            from {{ this }}
            where {{ dates }} and _checksum is not null and {{ tidemark_stored_arrival_date(contract) }} < {{ tidemark_date(run.start) }}
        {%- endset %}
        {% set counts = tidemark_query('rows to judge again', sql)[0] %}
        {% do tidemark_log(
            'judges ' ~ (counts[0] | int) ~ ' rows of expired dates again from what is stored. ' ~ (counts[1] | int)
            ~ ' of them cannot be recovered and keep their verdicts, because their raw values are masked or gone.'
        ) %}
    {% endif %}
{% endmacro %}
