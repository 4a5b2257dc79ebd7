{# Reading the recent rows is most of what the tests cost, and a warehouse bills one
   statement once for each column that it reads. So conservation, which needs every
   column, also makes the other checks that need all recent rows. It compares partials
   with the source, so that a reconciliation can add up the partials. It also looks for
   the repeated and differing copies that are too old for their own tests.

   None of this applies with reconcile.severity: error. A reconciliation then has to stop
   its model's dependents by itself, and a warning about copies must not become an error. #}

{# Conservation's further findings, each a select with its columns. checked lists the
   models whose partials it compares, each as its name and its aggregates. #}
{% macro tidemark_further_findings(contract, recent, checked, checks_copies) -%}
    {% set first_read = [recent.first_day - contract.days_ahead, recent.readable] | max -%}
    {% set checks_copies = checks_copies and tidemark_shares_copies(contract, recent) -%}
    {% set findings = [] -%}
    {% set marts = [] -%}
    {% for name, totals in checked -%}
        {% set mart = tidemark_model_of(contract, name) -%}
        {% if tidemark_has_current_partials(mart, recent) -%}
            {% do marts.append(mart) -%}
            {% do findings.append(tidemark_differing_partials(contract, mart, totals, recent)) -%}
        {% endif -%}
    {% endfor -%}
    {% for step, message in ([('repeated_keys', tidemark_repeat_message(contract)), ('differing_keys', tidemark_differing_message(contract))] if checks_copies else []) -%}
        {% do findings.append('select _last_arrival_date as _arrival_date, ' ~ message ~ ' as message\nfrom ' ~ step ~ '\nwhere _newest_rows < 2') -%}
    {% endfor -%}
    {% if findings -%}
    union all

    select _arrival_date as arrival_date, 0 as rows_not_read, 0 as rows_not_counted, message
    from (
        {#- The partials ignore a hold. A running model has late rows of any day, whose first copies can be as old. #}
        {%- set needs_history = 'running' in (marts | map(attribute='kind') | list) and not contract.redelivery %}
        with {{ tidemark_recomputed_rows(contract, dict(recent, held_from=tidemark_never()), first_read, needs_history, [], needs_old_values=false) }}
        {%- if checks_copies %},

        {{ tidemark_repeated_keys(contract, 'numbered_rows', recent.first_day, '_wins', recent.repeats_from) }},

        {% set is_copy = '_reasons is null' ~ (' and not _is_found' if contract.keeps_versions else '') ~ (' and not _is_copied' if contract.truncates else '') -%}
        {{ tidemark_differing_keys(contract, 'numbered_rows', recent.first_day, is_copy, recent.newest_from) }}
        {%- endif %}

        {{ findings | join('\n\nunion all\n\n') }}
    ) as further_findings
    {%- endif %}
{%- endmacro %}

{# Whether the tests of copies leave all but the newest rows to conservation. #}
{% macro tidemark_shares_copies(contract, recent) %}
    {{ return(contract.redelivery is not none or not tidemark_is_small(recent)) }}
{% endmacro %}

{# The arrival dates on which a model's partials are not the totals of published_rows. It compares
   all that can be on a recent day and, since a running model adds them up, its recent arrivals of any day.
   Signed partials are compared by day, since the source does not say when a row was replaced. #}
{% macro tidemark_differing_partials(contract, mart, totals, recent) -%}
    {% set date = '_day' if contract.replaceable else '_arrival_date' -%}
    {% set group = ([date, '_day'] | unique | list) + mart.by -%}
    {% set parts = tidemark_parts(mart) -%}
    {% set columns = group + tidemark_columns(parts) -%}
    {% set dates = tidemark_arrivals_from([recent.first_day - contract.days_ahead, recent.floor] | max)
        ~ ' and _day ' ~ ('is not null' if mart.kind == 'running' else '>= ' ~ tidemark_date(recent.first_day)) -%}
    select distinct
        {{ date }} as _arrival_date,
        'The totals of {{ '' if contract.replaceable else 'the rows that arrived on ' }}' || {{ tidemark_date_text(date) }}
        || {{ tidemark_text(' differ from those in ' ~ mart.partials ~ '. ') }}
        || {{ tidemark_repair_from(contract, recent, date) }} as message
    from (
        {%- for side in [1, -1] %}
        select
            {{ tidemark_list(group) }},
            {%- for part in parts %}
            {{ tidemark_cast('coalesce(' ~ part.column ~ ', 0)', part.type) ~ ' as ' if part.function == 'sum' else '' }}{{ part.column }},
            {%- endfor %}
            {{ side }} as _side
        from (
            select
                {{ tidemark_list(group + [totals | trim if side == 1 else tidemark_combined_parts(mart)]) }}
            from {{ 'published_rows' if side == 1 else ref(mart.partials).render() ~ ' as _partials' }}
            where {{ dates }}{{ ' and ' ~ mart.where if mart.where and side == 1 else '' }}
            group by {{ tidemark_positions(group | length) }}
            {%- if contract.replaceable and side == -1 %}
            having sum(_partials._row_count) > 0
            {%- endif %}
        ) as _totals
        {{- '\nunion all' if loop.first else '' }}
        {%- endfor %}
    ) as both_sides
    group by {{ columns | join(', ') }}
    having sum(_side) != 0
{%- endmacro %}

{# Whether a model's partials have its definition, and are from the same run as the ledger. #}
{% macro tidemark_has_current_partials(mart, recent) %}
    {% set state = tidemark_state(ref(mart.partials)) %}
    {{ return(state is not none and state.text == recent.state and state.definition == mart.definition) }}
{% endmacro %}

{# Whether a reconciliation can add up the partials that conservation compares. If the source is small under
   signed partials, or has gained or lost rows, which is free to tell, it reads the source to name the days. #}
{% macro tidemark_can_use_partials(contract, mart, recent) %}
    {% set feed = tidemark_source_of(contract, recent.cutoff_day) %}
    {% if not tidemark_has_current_partials(mart, recent) or (contract.replaceable and tidemark_is_small(recent)) %}
        {{ return(false) }}
    {% endif %}
    {% set sql = 'select ' ~ tidemark_count_unread(feed, recent) ~ ' as unread_rows' %}
    {{ return(recent.is_merged or not tidemark_can_count_arrived(feed, recent) or (tidemark_source_query('source size', sql, [[0]])[0][0] | int) == 0) }}
{% endmacro %}

{# The step input_rows for such a reconciliation: the published rows of the partials. #}
{% macro tidemark_partial_rows(contract, mart, recent) -%}
    {% set first = recent.floor if mart.kind == 'running' else [recent.first_day - contract.days_ahead, recent.floor] | max -%}
    input_rows as (
        select *
        from {{ ref(mart.partials).render() }} as _partials
        where
            {{ tidemark_between('_arrival_date', first, recent.held_from - 1) }}
            and _day {{ 'is not null' if mart.kind == 'running' else '>= ' ~ tidemark_date(recent.first_day) }}
    )
{%- endmacro %}

{# The aggregates that combine the parts of a model's measures. #}
{% macro tidemark_combined_parts(mart) -%}
    {% for part in tidemark_parts(mart) -%}
        {{ part.function }}({{ tidemark_sortable(part.column) if part.type == 'string' else part.column }}) as {{ part.column }}
        {{- '' if loop.last else ',\n' }}
    {%- endfor %}
{%- endmacro %}
