{# The state that the intake starts a run from, and the one that it leaves. #}

{# The ledger's table. It is looked up, because the ledger reads the intake and a ref() would be a cycle. #}
{% macro tidemark_last_ledger(contract) %}
    {% set node = tidemark_node(contract.ledger) %}
    {{ return(adapter.get_relation(node.database, node.schema, node.alias) if node else none) }}
{% endmacro %}

{# The state that the last run left, or none before a first build. own is the one in the intake.
   Under other types of column the same rows have other checksums, as under another definition. #}
{% macro tidemark_previous_state(contract, own, ledger, column_types) %}
    {% set stored = (own or tidemark_recovered_state(contract, ledger)) if is_incremental() else none %}
    {% if stored is none %}
        {{ return(none) }}
    {% endif %}
    {% set is_retyped = column_types and (stored.intake.column_types or column_types) != column_types %}
    {{ return(dict(stored.intake, definition=none if is_retyped else stored.definition)) }}
{% endmacro %}

{# Snowflake can commit a run's delete and lose its insert, which leaves rows and no
   state. Reading everything again mends that, unless the source has expired or
   overwritten some of those rows. Then the run goes on from the ledger's copy. #}
{% macro tidemark_recovered_state(contract, ledger) %}
    {% set may_be_only_copy = ledger and (contract.keeps_versions or contract.retention or ledger.state.intake.expired >= tidemark_earliest_day()) %}
    {% if not may_be_only_copy or tidemark_stored_rows(contract, tidemark_earliest_day()) == 0 %}
        {{ return(none) }}
    {% endif %}
    {{ return({'intake': dict(ledger.state.intake, is_recovered=true), 'definition': ledger.state.definition.split(' ')[0]}) }}
{% endmacro %}

{# The other tables take from the intake what `starts` says that it has rewritten, which is
   everything if they must count again. known is the previous state, or that of the table
   which a full refresh replaces. #}
{% macro tidemark_next_state(plan, previous, known, clock, census, must_recount) %}
    {% set contract = plan.feed.contract %}
    {% set before = previous or {'build': invocation_id, 'read': 0, 'runs': [], 'starts': [], 'removals': [], 'unknown_to': {}, 'reads': [], 'census': none} %}
    {% set lasting = known or {'origin': invocation_id[:8], 'unchecked_to': clock.day} %}
    {% set is_allowed = not previous and tidemark_flag_var('tidemark_allow_history_loss') %}
    {% set rewrote = [[tidemark_earliest_day(), tidemark_never()]] if must_recount or before.get('is_recovered') else plan.write %}
    {# A row that is no longer valid takes the marker of its previous key with it. #}
    {% set removes_from = tidemark_earliest_day() if plan.change and (plan.change.sifts or '_is_previous' in plan.change.stored) else plan.read[0][0] %}
    {% set started = tidemark_time_of(run_started_at.isoformat()) %}
    {{ return({
        'format': tidemark_format(),
        'build': before.build,
        'origin': lasting.origin,
        'read': before.read + 1,
        'runs': before.runs[([(before.runs | length) - 30, 0] | max):] + [invocation_id[:8]],
        'cutoff': clock.cutoff,
        'cutoff_day': clock.day,
        'new_after': [previous.cutoff_day, previous.cutoff] if previous else none,
        'may_lag': contract.ref is not none or clock.cutoff > started - contract.safety * 1000000,
        'floor': plan.floor,
        'expired': clock.expired,
        'retention': contract.retention,
        'unchecked_to': tidemark_earliest_day() - 1 if is_allowed else lasting.unchecked_to,
        'raw_from': clock.day - contract.keep_for if contract.keep_for else tidemark_earliest_day(),
        'starts': tidemark_add_start(before.starts, before.read + 1, rewrote[0][0]),
        'removals': tidemark_add_start(before.removals, before.read + 1, removes_from),
        'rewrote': rewrote,
        'reads': tidemark_add_start(before.reads | selectattr('0', 'ge', clock.day - contract.reconcile_days) | list, clock.day, (plan.read + plan.rejudge) | map('first') | min),
        'census': tidemark_next_census(plan, census.state if census else before.census, before.census) if 'census' in contract.stages else none,
        'hashed_from': plan.start if plan.change else [before.get('hashed_from', plan.start), plan.start] | min,
        'column_types': plan.feed.column_types or before.get('column_types'),
        'changed_day': clock.day if plan.change else before.get('changed_day'),
        'retired': plan.retired,
        'unknown_to': (plan.change or before).unknown_to,
        'weighed': (contract.hold or {}).get('weight'),
        'secrets': tidemark_secrets(contract),
        'masked_to': tidemark_masked_to(contract, lasting, clock),
        'no_copy': contract.stages.folding(plan) if contract.no_copy else none,
        'terms': contract.terms()
    }) }}
{% endmacro %}

{# The census to store. After a catch-up that took none, the next run counts every date. #}
{% macro tidemark_next_census(plan, census, last) %}
    {% if census is none %}
        {{ return(none) }}
    {% endif %}
    {% set has_shrunk = census.has_shrunk or (last is not none and last.has_shrunk) or (plan.change and plan.comparison) %}
    {{ return(dict(
        census, has_shrunk=true if has_shrunk else false, others=none if plan.change else census.others,
        lost=census.lost if 'lost' in census else tidemark_ranges(plan.lost)
    )) }}
{% endmacro %}
