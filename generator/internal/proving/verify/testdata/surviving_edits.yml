# The edits of TestMechanicalEdits that its usual contracts do not catch, model-labelled.

# These change no row, stop or finding on the embedded DuckDB.
harmless:
  ? "tidemark_next_census.sql: {% set has_shrunk = census.has_shrunk or (last is not none and last.has_shrunk) or (plan.change [and => or] plan.comparison) %}"
  : the tests then compare by key what they could have counted
  ? "tidemark_log_hold.sql: {% do log(model.name ~ ': ' ~ message, info=[true => false]) %}"
  : it hides a line of the log
  ? "tidemark_plan_of.sql: {% set migrates = previous [and => or] not dates.is_total and tidemark_must_migrate(previous, 'intake', contract) %}"
  : a run writes dates that it could have left
  ? "tidemark_source_side.sql: [false => true] as _is_settled"
  : a run compares more dates
  ? "tidemark_resume_batch.sql: {{ return({'day': tidemark_earliest_day(), 'time': [0 => 1], 'past_changed': true}) }}"
  : no row arrives at the start of 1970
  ? "tidemark_dates_in_turn.sql: {% set worth = (dates | map(attribute='1') | sort)[(dates | length) // 2] * (2 * days - 1) // [2 => 3] %}"
  : the audit goes more slowly
  ? "tidemark_plan_copy.sql: {% if not stored.is_spare and (must_drop or not (is_incremental() [or => and] tidemark_can_replace_from_itself())) %}"
  : the copy is written by a longer way
  ? "tidemark_take_census.sql: {% set only_grows = last and not (last.has_shrunk or contract.mutable or clock.expired[ >= => > ]tidemark_earliest_day()) %}"
  : the earliest date never expires alone
  ? "tidemark_matched_versions.sql: max(case when _is_delete or _is_found or _reasons is not null then 0 when _side = 1 then [2 => 3] else 1 end) over ("
  : only the value 1 is looked for
  ? "tidemark_span_of.sql: {{ return((ranges | map('last') | sum)[ - => + ](ranges | map('first') | sum) + (ranges | length)) }}"
  : BigQuery then finds the dates itself
  ? "tidemark_key_value.sql: {% if type == 'integer' and loop.length[ == => != ]1 %}"
  : keys that share a value are recomputed together
  ? "tidemark_test_sql_reconciliation.sql: {%- if [mart.key => false] %}"
  : it changes the wording of a finding
  ? "tidemark_test_silence.sql: {{ tidemark_arrivals_from(since // tidemark_day_length() - [1 => 2]) }}"
  : an exact condition stands beside it
  ? "tidemark_stored_copy.sql: {% if spare is not none and [not => ]is_spare and tidemark_is_building() %}"
  : only Spark keeps a spare copy
  ? "tidemark_last_day.sql: {{ 'union all ' if not loop.first else '' }}select [max => min](cutoff) as cutoff from {{ ref(contract.ledger).render() }}"
  : a ledger has one cutoff

# These are played on a contract that uses the edited feature.
needs:
  ? "tidemark_partial_rows.sql: {% set first = recent.floor if mart.kind[ == => != ]'running' else [recent.first_day - contract.days_ahead, recent.floor] | max -%}"
  : {of: first_copies, "on": duckdb, before: ["models:", "models:\n  - {name: to_date, kind: running, measures: [{name: lines, agg: count}]}"]}

# These may change a result, and have no scenario.
missed:
  ? "tidemark_revised_columns.sql: {% do own.update({'is_number': type[ != => == ]'string', 'sql': own.column if (values | length) == 1 else 'coalesce(' ~ (values | join(', ')) ~ ')'}) %}"
  : needs revisions from before a measure changed its type
  ? "tidemark_kept_rows.sql: {%- if contract.mutable [and => or] plan.kind == 'reread' %} and (_reasons is null or _arrival_date < {{ tidemark_date(comparison.asked) }}){% endif %}"
  : needs a broken row that is overwritten on an open date
  ? "tidemark_take_census.sql: {% set is_small = (closed | map(attribute='1') | sum)[ <= => < ]small %}"
  : needs a source of exactly tidemark_audit_rows
  ? "tidemark_next_batch.sql: {% set batch.must_replace = batch.must_replace [or => and] resume.past_changed %}"
  : needs a batch that a changed past leaves empty
  ? "tidemark_batch_rows.sql: where _sign < 0 [and => or] _signs < 0"
  : the rules allow a delete of a key that was never offered
  ? "tidemark_can_read.sql: type in ['string', 'json', family] or (type in numbers [and => or] family in numbers) or (type in ['date', 'datetime'] and family == 'timestamp')"
  : needs a field's column of another type
  ? "tidemark_touched_keys.sql: {% set day = 'case when ' ~ day ~ ' >= ' ~ tidemark_date(contract.earliest[ - => + ]1) ~ ' then ' ~ day ~ ' end'"
  : needs copies of a key on the day of time.earliest
