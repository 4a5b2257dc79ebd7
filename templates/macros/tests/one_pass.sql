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

        {{ tidemark_differing_keys(contract, 'numbered_rows', recent.first_day, 'true', recent.newest_from) }}
        {%- endif %}

        {{ findings | join('\n\nunion all\n\n') }}
    ) as further_findings
    {%- endif %}
{%- endmacro %}

{# The arrival dates on which a model's partials are not the totals of published_rows. It compares
   all that can be on a recent day and, since a running model adds them up, its recent arrivals of any day. #}
{% macro tidemark_differing_partials(contract, mart, totals, recent) -%}
    {% set group = ['_arrival_date', '_day'] + mart.by -%}
    {% set parts = tidemark_parts(mart) -%}
    {% set columns = group + tidemark_columns(parts) -%}
    {% set dates = tidemark_arrivals_from([recent.first_day - contract.days_ahead, recent.floor] | max)
        ~ ' and _day ' ~ ('is not null' if mart.kind == 'running' else '>= ' ~ tidemark_date(recent.first_day)) -%}
    select distinct
        _arrival_date,
        'The totals of the rows that arrived on ' || {{ tidemark_date_text('_arrival_date') }}
        || {{ tidemark_text(' differ from those in ' ~ mart.partials ~ '. ') }}
        || {{ tidemark_repair_from(contract, recent, '_arrival_date') }} as message
    from (
        select
            {{ tidemark_list(group) }},
            {%- for part in parts %}
            {{ tidemark_cast(part.column, part.type) ~ ' as ' if part.function == 'sum' else '' }}{{ part.column }},
            {%- endfor %}
            1 as _side
        from (
            select
                {{ tidemark_list(group + [totals | trim]) }}
            from published_rows
            where {{ dates }}{{ ' and ' ~ mart.where if mart.where else '' }}
            group by {{ tidemark_positions(group | length) }}
        ) as _totals
        union all
        select
            {{ tidemark_list(columns) }},
            -1 as _side
        from {{ ref(mart.partials).render() }} as _partials
        where {{ dates }}
    ) as both_sides
    group by {{ columns | join(', ') }}
    having sum(_side) != 0
{%- endmacro %}

{# Whether a model's partials have its definition, and are from the same run as the ledger. #}
{% macro tidemark_has_current_partials(mart, recent) %}
    {% set state = tidemark_state(ref(mart.partials)) %}
    {{ return(state is not none and state.text == recent.state and state.definition == mart.definition) }}
{% endmacro %}

{# Whether a reconciliation can add up the partials that conservation compares. If the source
   has gained or lost rows, which is free to tell, it reads the source to name the days. #}
{% macro tidemark_can_use_partials(contract, mart, recent) %}
    {% set feed = tidemark_source_of(contract, recent.cutoff_day) %}
    {% if not tidemark_has_current_partials(mart, recent) %}
        {{ return(false) }}
    {% elif not tidemark_can_count_arrived(feed, recent) %}
        {{ return(true) }}
    {% endif %}
    {% set sql -%}
        select
            {{ tidemark_count_arrived(feed, recent) }}
            - (
                select coalesce(sum(row_count), 0)
                from {{ recent.ledger }}
                where _arrival_date >= {{ tidemark_date(recent.readable) }}
            ) as unread_rows
    {%- endset %}
    {{ return((tidemark_source_query('source size', sql, [[0]])[0][0] | int) == 0) }}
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
