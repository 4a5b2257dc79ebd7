{# What a test needs to know of the last run. It comes from the ledger, because
   the test's own run starts later.

   first_day   the first recent day
   floor       the first arrival date that was read
   readable    the first arrival date that can be compared with the source
   open_from   the first date that cannot, because a row that arrives on it later
               looks no different from one that was read #}
{% macro tidemark_recent(contract) %}
    {% set ledger = ref(contract.ledger) %}
    {% set state = tidemark_state(ledger) %}
    {% set never = tidemark_never() %}
    {% set intake = state.intake if state else {'cutoff': 0, 'cutoff_day': 0, 'floor': never, 'expired': 0} %}
    {% set floor = [intake.floor, tidemark_deferred_floor(contract.ledger)] | max %}
    {{ return({
        'ledger': ledger.render(),
        'cutoff': intake.cutoff,
        'cutoff_day': intake.cutoff_day,
        'first_day': intake.cutoff_day - contract.reconcile_days if state else never,
        'floor': floor,
        'readable': [floor, intake.expired + 1] | max,
        'hashed_from': intake.get('hashed_from', tidemark_earliest_day()),
        'open_from': intake.cutoff_day if contract.arrives_by_date else never,
        'held_from': tidemark_held_from(ledger) if state and contract.hold else never
    }) }}
{% endmacro %}

{# SQL for a message's command, which reads the source again from a date on. It has
   a day to spare, for whoever runs it tomorrow. It can also name a day to rebuild. #}
{% macro tidemark_reread_command(contract, recent, from_date, days_before=0, rebuild=none) -%}
    'To repair: dbt run --select {{ contract.intake }}+ --vars "{tidemark_reread_days: '
    || {{ tidemark_cast(
        'greatest(' ~ (recent.cutoff_day + days_before + 1) ~ ' - ' ~ tidemark_day_number(from_date) ~ ', 1)',
        'string'
    ) }}
    {%- if rebuild %}
    || ', tidemark_rebuild_from: ' || {{ tidemark_date_text(rebuild) }}
    || ', tidemark_rebuild_to: ' || {{ tidemark_date_text(rebuild) }}
    {%- endif %}
    || '}"'
{%- endmacro %}

{# SQL for text such as "order_id o10, event_type refund". #}
{% macro tidemark_describe_values(fields) -%}
    {% for field in fields -%}
        {{ '\n|| ' if not loop.first else '' }}{{ tidemark_text(('' if loop.first else ', ') ~ field.name ~ ' ') }}
        {{- ' || ' }}{{ "'***'" if field.sensitive else tidemark_cast(field.column, 'string') }}
    {%- endfor %}
{%- endmacro %}
