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
  ? "tidemark_with_key_rows.sql: select distinct -[1 => 2] as _key_hash, {{ tidemark_wide('null') }} as _key_contents, _first_date, {{ tidemark_cast('null', 'string') }} as _version"
  : only the sign is looked at
  ? "tidemark_test_unmatched.sql: where {{ tidemark_arrivals_from(recent.floor) }} and _day[ < => <= ]{{ tidemark_date(recent.first_day) }}"
  : both counts of that day are the same
  ? "tidemark_hashable.sql: {% elif type[ == => != ]'date' %}"
  : DuckDB spells any value as text
  ? "tidemark_catch_up_some_dates.sql: {% do reading_starts.extend(tidemark_first_value(feed, new_places, oldest, usual[ - => + ]1)) %}"
  : that date is read anyway
  ? "tidemark_key_hash.sql: {% set type = contract.key[0].type if (values | length)[ == => != ]1 else none %}"
  : keys that share a hash cost a read
  ? "tidemark_plan_ledger.sql: {{ return({'rewritten': 'false', 'kept': 'false', 'state': '', 'intake': {'cutoff': 0, 'cutoff_day': [0 => 1], 'new_after': none}}) }}"
  : no row has that cutoff
  ? "tidemark_span_of.sql: {{ return((ranges | map('last') | sum) - (ranges | map('first') | sum)[ + => - ](ranges | length)) }}"
  : BigQuery then finds the dates itself
  ? "tidemark_can_use_partials.sql: {{ return(recent.is_merged or not tidemark_can_count_arrived(feed, recent) or (tidemark_source_query('source size', sql, [[[0 => 1]]])[0][0] | int) == 0) }}"
  : it stands in for a query that is not run
  ? "tidemark_dates_in_turn.sql: {% if turn.rows <= worth [or => and] (turn.days | length) < days %}"
  : the audit goes more slowly
  ? "tidemark_log_losses.sql: field.name ~ ' cannot be read again in ' ~ counts[[0 => 1]] ~ ' rows of expired dates. They keep the values '"
  : it changes a line of the log
  ? "tidemark_cutoff.sql: {% set kept_for = contract.retention - contract.safety if contract.retention else [0 => 1] %}"
  : with no retention it is not used
  ? "tidemark_compare_versions.sql: {% set last = tidemark_never() - [1 => 2] %}"
  : no row arrives on that date
  ? "tidemark_compared_days.sql: case when unread_rows != 0 or checksums != 0 or withdrawn_rows > 0 then [1 => 2] else 0 end as differs,"
  : any number above 0 counts
  ? "tidemark_successor.sql: {% do origins.append({'ledger': name, 'origin': origin, 'tag': local_md5(name)[:[4 => 5]]}) %}"
  : the tag is only compared with itself
  ? "tidemark_within.sql: {{ return('(' ~ (conditions | join(' or ')) ~ ')' if (ranges | length)[ > => >= ]1 else conditions[0] if ranges else 'false') }}"
  : it adds brackets
  ? "tidemark_plan_partials.sql: {% set takes_all = migrates or (is_changed [and => or] tidemark_rebuild_changed_model()) %}"
  : a run writes dates that it could have left
  ? "tidemark_describe_days.sql: {% set listed = tidemark_iso_dates(days) | join(', ') if (days | length)[ <= => < ]5"
  : it changes the wording of a message
  ? "tidemark_describe_hold.sql: [max => min](producer) as producer"
  : a contract has one producer
  ? "tidemark_differences.sql: {% set is_rehashed = comparison.first[ < => <= ]stored.hashed_from -%}"
  : the digest of those dates is the checksum anyway
  ? "tidemark_stored_copy.sql: {% set is_spare = spare is not none and (own is none [or => and] not tidemark_copy_has_rows(this)) %}"
  : only Spark keeps a spare copy
  ? "tidemark_compare_versions.sql: {% if seen[0][[0 => 1]] == asked and (contract.mutable or not tidemark_source_lacks_rows(feed, asked)) %}"
  : a run compares what it could have skipped
  ? "tidemark_is_key_derived.sql: {{ return(input.contract [and => or] (tidemark_columns(input.contract.derived) | select('in', input.key) | list)) }}"
  : a key is tested later than it could be
  ? "tidemark_next_state.sql: {% set before = previous or {'build': invocation_id, 'read': [0 => 1], 'runs': [], 'starts': [], 'removals': [], 'unknown_to': {}, 'reads': [], 'census': none} %}"
  : reads are only compared with each other
  ? "tidemark_dates_in_turn.sql: {% if turn.rows[ <= => < ]worth or (turn.days | length) < days %}"
  : the audit goes more slowly
  ? "tidemark_log_plan.sql: {% set earlier = tidemark_days_of(plan.read[:(plan.read | length) - [1 => 2]]) %}"
  : it changes a line of the log
  ? "tidemark_contract.sql: else [contract.day_starts, [1 => 2]] | min if contract.same_day and not (contract.arrival or contract.sequence) else none,"
  : a run searches one more date
  ? "tidemark_miscounted_dates.sql: {% set is_behind = unknown_from[ < => <= ]tidemark_never() %}"
  : a run counts by date what it could have counted in all
  ? "tidemark_calendar.sql: where first_day[ + => - ]100 * distance <= last_day"
  : an exact condition follows
  ? "tidemark_retention_advice.sql: {% if [contract.no_copy => false] %}"
  : it changes the wording of a stop
  ? "tidemark_differing_days.sql: select distinct 'changed' as kind, [0 => 1] as day_number from built where model_definition != '{{ scope.definition }}'"
  : only the kind of that row is read
  ? "tidemark_rejudge_typed.sql: case when {{ is_there }} then [1 => 2] end as _{{ step }}_{{ field.handle }},"
  : only its presence is looked at
  ? "tidemark_take_census.sql: 'gone': -(changes.values() | map('first') | select('lt', [0 => 1]) | sum),"
  : it adds zeros to a sum
  ? "wide_daily_revisions_stored.sql: incremental_strategy='merge' if target.type[ == => != ]'bigquery' else 'append',"
  : only BigQuery needs that strategy
  ? "tidemark_recent_versions.sql: {{ tidemark_stored_side(contract, ref(contract.intake), columns, tidemark_comparison([[first_day, tidemark_never()[ - => + ]1]], is_narrow=true)) }}"
  : the state row has no checksum
  ? "tidemark_log_plan.sql: {% if [previous and previous.cutoff_day <= clock.expired => false] %}"
  : it hides a line of the log
  ? "tidemark_catch_up_all_dates.sql: {% set keeps_rows = (has_versions or clock.expired >= tidemark_earliest_day()) and tidemark_stored_rows(contract, tidemark_earliest_day(), last_kept)[ > => >= ]0 %}"
  : a run judges again a range that has no rows

# These are played on a contract that uses the edited feature.
needs:
  ? "tidemark_partial_rows.sql: {% set first = recent.floor if mart.kind[ == => != ]'running' else [recent.first_day - contract.days_ahead, recent.floor] | max -%}"
  : {of: first_copies, "on": duckdb, before: ["models:", "models:\n  - {name: to_date, kind: running, measures: [{name: lines, agg: count}]}"]}
  ? "tidemark_recomputed_rows.sql: {{ contract.stages.recent_versions(feed, recent, first_read, names, shows_past [or => and] needs_history or first_ahead < first_read) }},"
  : {of: updated_rows, "on": duckdb, before: ["models:", "models:\n  - {name: to_date, kind: running, measures: [{name: lines, agg: count}]}"]}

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
