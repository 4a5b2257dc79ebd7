{# The state that the intake starts a run from, and the one that it leaves. #}

{# The ledger's table. It is looked up, because the ledger reads the intake and a ref() would be a cycle. #}
{% macro tidemark_last_ledger(contract) %}
    {% set node = tidemark_node(contract.ledger) %}
    {{ return(adapter.get_relation(node.database, node.schema, node.alias) if node else none) }}
{% endmacro %}

{# The state that the last run left, or none before a first build. own is the one in the intake. #}
{% macro tidemark_previous_state(contract, own, ledger) %}
    {% if not is_incremental() %}
        {{ return(none) }}
    {% endif %}
    {% set stored = own or tidemark_recovered_state(contract, ledger) %}
    {% if stored is none %}
        {{ return(none) }}
    {% endif %}
    {{ return(dict(
        stored.intake, definition=stored.definition, hashed_from=stored.intake.get('hashed_from', tidemark_earliest_day())
    )) }}
{% endmacro %}

{# Snowflake can commit a run's delete and lose its insert, which leaves rows and no
   state. Reading everything again mends that, unless the source has expired or
   overwritten some of those rows. Then the run goes on from the ledger's copy. #}
{% macro tidemark_recovered_state(contract, ledger) %}
    {% if not (contract.mutable or contract.retention) or tidemark_stored_rows(tidemark_earliest_day()) == 0 %}
        {{ return(none) }}
    {% elif ledger %}
        {% set intake = dict(ledger.state.intake, is_recovered=true) %}
        {{ return({'intake': intake, 'definition': ledger.state.definition.split(' ')[0]}) }}
    {% elif contract.mutable and not tidemark_flag_var('tidemark_allow_history_loss') %}
        {% do tidemark_stop(
            model.name ~ ' has rows and no state, so this run would replace the versions that'
            ~ ' the source has overwritten. Restore the table or, to go ahead, add'
            ~ ' --vars "{tidemark_allow_history_loss: true}".'
        ) %}
    {% endif %}
    {{ return(none) }}
{% endmacro %}

{# The other tables take from the intake what `starts` says that it has rewritten. That
   is everything if they must count again, or if the run can remove a key of any age. #}
{% macro tidemark_next_state(feed, previous, clock, run, must_recount) %}
    {% set contract = feed.contract %}
    {% set replaced = none if previous else tidemark_state(this) %}
    {% set before = previous or {
        'build': invocation_id,
        'origin': replaced.intake.get('origin', '') if replaced else invocation_id[:8],
        'read': 0,
        'runs': [],
        'starts': [],
        'unchecked_to': tidemark_earliest_day() - 1 if tidemark_flag_var('tidemark_allow_history_loss') else clock.expired
    } %}
    {% set is_all = must_recount or before.get('is_recovered') or run.kind == 'mutable recheck' %}
    {% set started = tidemark_time_of(run_started_at.isoformat()) %}
    {{ return({
        'format': tidemark_format(),
        'build': before.build,
        'origin': before.get('origin', ''),
        'read': before.read + 1,
        'runs': before.runs[([(before.runs | length) - 30, 0] | max):] + [invocation_id[:8]],
        'cutoff': clock.cutoff,
        'cutoff_day': clock.day,
        'may_lag': contract.ref is not none or clock.cutoff > started - contract.safety * 1000000,
        'floor': run.floor,
        'expired': clock.expired,
        'unchecked_to': before.unchecked_to,
        'raw_from': clock.day - contract.keep_for if contract.keep_for else tidemark_earliest_day(),
        'starts': tidemark_add_start(before.starts, before.read + 1, tidemark_earliest_day() if is_all else run.first_day),
        'rewrote': [[tidemark_earliest_day(), tidemark_never()]] if is_all else run.rewrote,
        'hashed_from': run.start if run.kind == 'catch-up' else [before.get('hashed_from', run.start), run.start] | min,
        'changed_day': clock.day if run.kind == 'catch-up' else before.get('changed_day'),
        'retired': run.retired,
        'no_copy': tidemark_no_copy_state(feed, run),
        'terms': contract.terms()
    }) }}
{% endmacro %}
