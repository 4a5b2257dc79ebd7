{# A run after the contract has changed. The state holds the terms of the old contract,
   and comparing them with the new ones shows which arrival dates can be affected. Those
   are read from the source again or, if they have expired, judged again from what is
   stored. One statement writes them and the new state, so a crash only repeats this. #}
{% macro tidemark_catch_up_with_contract(feed, previous, clock, ledger, judges_all) %}
    {% set contract = feed.contract %}
    {% set new = contract.terms() %}
    {% set stored = tidemark_own_columns() %}
    {% set old = previous.terms or tidemark_terms_of_format_1(stored) %}
    {% if old.meaning and old.meaning != new.meaning %}
        {% do tidemark_guard_meaning() %}
    {% endif %}
    {% set origins = tidemark_stored_origins(contract, old, new, stored) %}
    {% set change = {
        'stored': stored, 'origins': origins, 'purged': tidemark_purged_columns(previous, new, stored), 'raw_was_from': previous.raw_from,
        'unknown_to': tidemark_unknown_to(contract, origins, previous, clock), 'weighed': previous.get('weighed'),
        'has_new_meaning': old.meaning != new.meaning, 'sifts': judges_all or old.meaning != new.meaning
    } %}
    {% set floor = previous.floor if tidemark_days_var('tidemark_recent_days') is not none else tidemark_earliest_day() %}
    {% set is_folded = contract.no_copy or previous.no_copy %}
    {% do tidemark_guard_change_of_copy(feed, previous, floor, clock) if is_folded else none %}
    {% if floor == previous.floor and not (is_folded or judges_all or change.purged or tidemark_decided_build())
        and tidemark_is_local_change(contract, old, new, tidemark_missing_columns(contract, previous)) %}
        {% set dates = tidemark_catch_up_some_dates(feed, previous, clock, ledger, change, old, new) %}
    {% else %}
        {% set dates = tidemark_catch_up_all_dates(feed, previous, floor, clock, dict(change, sifts=change.sifts or contract.where is not none)) %}
    {% endif %}
    {% do tidemark_guard_narrowed_types(contract, dates) %}
    {% do tidemark_log_losses(contract, dates) %}
    {{ return(dates) }}
{% endmacro %}

{# The columns of a contract that the intake lacks so far. #}
{% macro tidemark_missing_columns(contract, previous) %}
    {% set is_current = not previous or (previous.definition == contract.definition and not tidemark_must_migrate(previous, 'intake', contract)) %}
    {{ return([] if is_current else tidemark_absent_columns(tidemark_carried_columns(contract, tidemark_verdict_columns(contract)))) }}
{% endmacro %}

{# A change of meaning waits for a full refresh. Where tidemark cannot turn that into
   a catch-up, it would lose the expired rows, and a reread of everything stands in for it. #}
{% macro tidemark_guard_meaning() %}
    {% if tidemark_can_decide_build() %}
        {% do tidemark_stop_for_refresh(model.name) if tidemark_decided_build() is none else none %}
    {% elif not flags.FULL_REFRESH and tidemark_days_var('tidemark_reread_days') != 99999 %}
        {% do tidemark_stop(
            model.name ~ ' was built from another definition, and must not mix the two. To judge all its rows again, and'
            ~ ' keep those that a --full-refresh would lose: ' ~ tidemark_catch_up_command()
        ) %}
    {% endif %}
{% endmacro %}

{% macro tidemark_catch_up_command() %}
    {{ return('dbt run --select ' ~ model.name ~ '+ --vars "{tidemark_reread_days: 99999}".') }}
{% endmacro %}

{# A full refresh reads only the source, so it would lose the rows of which the intake has the
   only copy. It keeps the table instead, and reads all dates again: for versions that a model
   shows, and for the expired dates after a change of contract or with an erasure. #}
{% macro tidemark_keep_only_copies(contract, stored) %}
    {% if not stored or is_incremental() or not tidemark_can_decide_build() or tidemark_flag_var('tidemark_allow_history_loss') %}
        {{ return('') }}
    {% endif %}
    {% set is_changed = stored.definition != contract.definition or tidemark_erasure(contract) %}
    {% if is_changed or contract.shows_versions %}
        {% set clock = tidemark_cutoff(contract, none, stored.intake) %}
        {% set feed = tidemark_source_of(contract, clock.day) %}
        {% do tidemark_check_column_types(tidemark_source_of(contract, 0)) %}
        {% do tidemark_expire_pruned_dates(feed, stored.intake, clock, is_logged=false) if is_changed else none %}
        {% set has_expired = is_changed and not contract.no_copy and tidemark_stored_rows(contract, tidemark_earliest_day(), clock.expired) > 0 %}
        {% if has_expired or (contract.shows_versions and contract.stages.lacks_rows(feed, clock.expired + 1)) %}
            {% do tidemark_decide_build('keep') %}
        {% endif %}
    {% endif %}
{% endmacro %}

{% macro tidemark_name_id(name) %}
    {{ return(local_md5(name | lower)[:8]) }}
{% endmacro %}

{% macro tidemark_terms_by_id(terms) %}
    {% set fields = {} %}
    {% for field in terms.fields %}
        {% do fields.update({field.id: field}) %}
    {% endfor %}
    {{ return(fields) }}
{% endmacro %}

{# Whether the change leaves most stored rows and every stored column as they are: it
   adds or removes fields, changes their rules, or adds places to read them from. #}
{% macro tidemark_is_local_change(contract, old, new, missing) %}
    {% set before = tidemark_terms_by_id(old) %}
    {% set after = tidemark_terms_by_id(new) %}
    {% set removed = before | reject('in', after) | list %}
    {% if old.meaning != new.meaning or old.shape != new.shape
        or (before | select('in', after) | list) != (after | select('in', before) | list)
        or (removed and (contract.unique or contract.per_fields)) %}
        {{ return(false) }}
    {% endif %}
    {% for field in contract.fields %}
        {% set terms = new.fields[loop.index0] %}
        {% set places = terms.places | map('first') | list %}
        {% if terms.id in before %}
            {% set was = before[terms.id] %}
            {% set known = was.places | map('first') | list %}
            {% if was.reading != terms.reading or was.get('position') != terms.get('position')
                or (places | select('in', known) | list) != known %}
                {{ return(false) }}
            {% endif %}
        {% elif field.column not in missing or field.raw not in missing or field.default or tidemark_predecessor(terms, old, after) %}
            {{ return(false) }}
        {% endif %}
    {% endfor %}
    {{ return(true) }}
{% endmacro %}

{# The removed field whose place a new one reads, and which so lives on under a new name. #}
{% macro tidemark_predecessor(terms, old, after) %}
    {% for was in old.fields if was.id not in after and was.places[0][0] in (terms.places | map('first') | list) %}
        {{ return(was) }}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}

{% macro tidemark_catch_up_some_dates(feed, previous, clock, ledger, change, old, new) %}
    {% set contract = feed.contract %}
    {% set usual = tidemark_resumes_on(contract, previous, clock) %}
    {% set before = tidemark_terms_by_id(old) %}
    {% set oldest = [previous.floor, clock.expired + 1] | max %}
    {% set removed = before | reject('in', tidemark_terms_by_id(new)) | list %}
    {% set changed = [] + removed %}
    {% set starts = [tidemark_never()] %}
    {% set reading_starts = [usual] %}
    {% set new_places = [] %}
    {% for field in contract.fields %}
        {% set terms = new.fields[loop.index0] %}
        {% set was = before.get(terms.id, {'places': [], 'rules': {}}) %}
        {% if (was.rules, was.get('since')) != (terms.rules, terms.get('since')) %}
            {% do changed.append(terms.id) %}
            {% do starts.append(tidemark_tighter_from(was, terms)) %}
        {% endif %}
        {% set known = dict() %}
        {% for place in was.places %}
            {% do known.update({place[0]: place[1:]}) %}
        {% endfor %}
        {% for place in terms.places %}
            {% if place[0] not in known %}
                {% do new_places.append(
                    contract.payload.kind(field.paths[loop.index0]) if field.paths else field.stored_in[loop.index0][0]
                ) %}
            {% else %}
                {# A former name that stops counting on another date. #}
                {% do reading_starts.extend(known[place[0]] + place[1:] if known[place[0]] != place[1:] else []) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% do reading_starts.extend(tidemark_first_value(feed, new_places, oldest, usual - 1)) %}

    {% set first_affected = starts | min %}
    {% set start = [[(reading_starts + starts) | min, oldest] | max, usual] | min %}
    {% set stored_dates = tidemark_stored_verdicts(ledger, previous) %}
    {% set affected = tidemark_tied_dates(contract, stored_dates) if removed else [] %}
    {% for date in stored_dates if date.day >= first_affected or (date.fields | select('in', changed) | list) %}
        {% do affected.append(date.day) %}
    {% endfor %}
    {% set affected = affected | select('lt', start) | unique | sort %}
    {{ return(tidemark_compare_dates(
        feed, previous, clock, 'catch-up', previous.floor, start, affected | select('ge', oldest) | list,
        tidemark_ranges(affected | select('lt', oldest) | list), change
    )) }}
{% endmacro %}

{# The first arrival date on which a field's new rules can reject a row that its old ones
   passed, or never. A new field has no stored values, so only `required` can. The rows
   that a wider rule frees are found by their reasons, except for those that were only
   warned of. Limits are ranked as floats, so two that are very close count as tighter. #}
{% macro tidemark_tighter_from(was, terms) %}
    {% set since = terms.get('since', tidemark_earliest_day()) %}
    {% set was_since = was.get('since', tidemark_earliest_day()) %}
    {% if not was.places %}
        {{ return(since if 'required' in terms.rules else tidemark_never()) }}
    {% elif terms.get('warns') %}
        {{ return([since, was_since] | min) }}
    {% endif %}
    {% for rule, limit in terms.rules.items() %}
        {% set old_limit = was.rules.get(rule) %}
        {% if old_limit is none or since < was_since %}
            {{ return(since) }}
        {% elif old_limit != limit and not (
            (rule == 'values' and not (old_limit | reject('in', limit) | list))
            or (rule in ['min', 'earliest'] and (limit | float) < (old_limit | float))
            or (rule in ['max', 'max_ahead'] and (limit | float) > (old_limit | float))
        ) %}
            {{ return(since) }}
        {% endif %}
    {% endfor %}
    {{ return(tidemark_never()) }}
{% endmacro %}

{# The first date in a range on which the source has a value in any of some places, as a
   list of at most one. It reads only those columns and the arrival. #}
{% macro tidemark_first_value(feed, places, first_day, last_day) %}
    {% if not places or first_day > last_day %}
        {{ return([]) }}
    {% endif %}
    {% set payload = feed.contract.payload %}
    {% set sql -%}
        select {{ tidemark_day_number('min(_arrival_date)') }} as day_number
        from (
            select
                *,
                {%- if payload %}
                {{ payload.document("nullif(" ~ payload.text ~ ", '')") }} as _document,
                {%- endif %}
                {{ feed.arrival_date }} as _arrival_date
            from {{ feed.name }}
            where {{ tidemark_arrived_on(feed, first_day, last_day) }}
        ) as source_rows
        where {{ places | join(' is not null or ') }} is not null
    {%- endset %}
    {{ return(tidemark_source_query('first value', sql, [[]])[0] | reject('none') | map('int') | list) }}
{% endmacro %}

{# Each stored arrival date, once for each verdict: with the fields that its reasons name,
   and whether it is of duplicates. The ledger has them, unless it is behind. #}
{% macro tidemark_stored_verdicts(ledger, previous) %}
    {% set is_counted = ledger and ledger.state.intake.runs[-1] == previous.runs[-1] %}
    {% set sql -%}
        select distinct
            {{ tidemark_day_number('_arrival_date') }} as day_number,
            coalesce(_reasons, '') as reasons,
            case when _is_duplicate then 1 else 0 end as has_copies
        from {{ ledger.table.render() if is_counted else this }}
        where {{ tidemark_arrivals_from(tidemark_earliest_day()) }}
        order by 1
    {%- endset %}
    {% set dates = [] %}
    {% for row in tidemark_query('stored verdicts', sql) %}
        {% set fields = [] %}
        {% for reason in row[1].split(',') if reason %}
            {% do fields.append(tidemark_name_id(reason.split(':')[1])) %}
        {% endfor %}
        {% do dates.append({'day': row[0] | int, 'fields': fields, 'has_copies': (row[2] | int) == 1}) %}
    {% endfor %}
    {{ return(dates) }}
{% endmacro %}

{# The dates with differing copies of a key that arrived at one time. The fields decide
   between those, so without a removed one another copy may win. #}
{% macro tidemark_tied_dates(contract, stored_dates) %}
    {% set days = stored_dates | selectattr('has_copies') | map(attribute='day') | unique | list %}
    {% if not days %}
        {{ return([]) }}
    {% endif %}
    {% set sql -%}
        select distinct {{ tidemark_day_number('_arrival_date') }} as day_number
        from {{ this }}
        where {{ tidemark_among('_arrival_date', days) }} and (_is_accepted or _is_duplicate)
        group by _arrival_date, _arrived_at, {{ tidemark_columns(contract.key) | join(', ') }}
        having min(_checksum) != max(_checksum)
    {%- endset %}
    {{ return(tidemark_query('tied copies', sql) | map('first') | map('int') | list) }}
{% endmacro %}

{# Any other change reads every date that the source still has, and judges the rest again.
   The table is replaced, since its columns may change type. Where a table cannot be
   replaced by a select of itself, its dates are replaced instead, and no type can change. #}
{% macro tidemark_catch_up_all_dates(feed, previous, floor, clock, change) %}
    {% set contract, stored = feed.contract, change.stored %}
    {% set oldest = [floor, clock.expired + 1] | max %}
    {# After an outage longer than the retention, a plain run still resumes where the last one ended. #}
    {% set start = oldest if tidemark_decided_build() else [oldest, previous.cutoff_day] | min %}
    {# The marker of a vanished key must stay too, though its last version may be on an expired date. #}
    {% set has_versions = contract.keeps_versions and not previous.no_copy
        and (contract.stages.lacks_rows(feed, start) or ('_is_found' in stored and tidemark_has_rows('_is_found'))) %}
    {# In another zone, the first two dates that have not expired can hold rows that have. #}
    {% set last_kept = tidemark_never() - 1 if has_versions else clock.expired + 2 %}
    {% set keeps_rows = (has_versions or clock.expired >= tidemark_earliest_day()) and tidemark_stored_rows(contract, tidemark_earliest_day(), last_kept) > 0 %}
    {% set dates = tidemark_dates(
        'catch-up', floor, start, rejudge=[[tidemark_earliest_day(), last_kept]] if keeps_rows else [], is_total=true,
        change=change, comparison=tidemark_comparison([[start, tidemark_never() - 1]]) if has_versions else none
    ) %}
    {% if tidemark_can_decide_build() and (not keeps_rows or tidemark_can_replace_from_itself()) %}
        {% do tidemark_decide_build('replace') %}
        {{ return(dates) }}
    {% endif %}
    {% for field in contract.fields if tidemark_bare(field.column) in stored %}
        {% set type = stored[tidemark_bare(field.column)].type %}
        {% if tidemark_type_family(type) != tidemark_type_family(tidemark_type('string' if field.type == 'json' else field.type)) %}
            {% do tidemark_stop(
                model.name ~ ' stores ' ~ field.name ~ ' as ' ~ type ~ ', and cannot change that in place here. Keep the'
                ~ ' old type and add a field of the new one, or rebuild it from what the source still has, with no full_refresh: false: dbt run'
                ~ ' --full-refresh --select ' ~ model.name ~ '+ --vars "{tidemark_allow_history_loss: true}"'
            ) %}
        {% endif %}
    {% endfor %}
    {{ return(dates) }}
{% endmacro %}

{# Turning source.copy off or on reads every date again. So does any change while it is off,
   since an exception is found in the source by its key and totals have no fields to judge. #}
{% macro tidemark_guard_change_of_copy(feed, previous, floor, clock) %}
    {% if feed.contract.retention %}
        {% do tidemark_stop(
            model.name ~ ' has no copy of the rows that source.retention would have it keep. Turn source.copy on'
            ~ ' first: leave source.retention out for one dbt run.'
        ) %}
    {% endif %}
    {% do tidemark_guard_source_complete(feed, previous, floor, clock) if not tidemark_erasure(feed.contract) else none %}
    {% if (previous.no_copy is none) == feed.contract.no_copy and tidemark_is_building() %}
        {% do tidemark_log('source.copy is now ' ~ ('false' if feed.contract.no_copy else 'true') ~ '.') %}
        {# The old view would misread the new table until dbt replaces it. #}
        {% do tidemark_drop_view(feed.contract.staging) %}
    {% endif %}
{% endmacro %}

{# The stored columns that this contract does not write. They stay, and go with their rows
   when those are rewritten, so that the change can be rolled back. #}
{% macro tidemark_retired_columns(contract) %}
    {% set written = ['_state', '_definition'] %}
    {% for column in tidemark_carried_columns(contract, tidemark_verdict_columns(contract) + tidemark_folded_columns(contract)) %}
        {% do written.append(tidemark_bare(column)) %}
    {% endfor %}
    {% set retired = [] %}
    {% for name, column in tidemark_own_columns().items() if name not in written %}
        {% do retired.append(column.sql) %}
    {% endfor %}
    {{ return(retired) }}
{% endmacro %}

{# Those that stay in a table which is replaced: the values of fields, unless they are to be purged. #}
{% macro tidemark_kept_columns(retired, purged) %}
    {% set kept = [] %}
    {% for column in (retired | reject('in', purged) if tidemark_can_replace_from_itself() else []) %}
        {% do kept.append(column) if tidemark_bare(column).startswith('_raw_') or not tidemark_bare(column).startswith('_') else none %}
    {% endfor %}
    {{ return(kept) }}
{% endmacro %}
