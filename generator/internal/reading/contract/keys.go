package contract

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/grade"
)

// Changes are reported in the order of these records.
var contractKey = key{form: formMap, about: "A tidemark contract: one source table and the models built from it.", keys: []key{
	{name: "name", form: formName, required: true, about: "Names the generated relations, their folder and their tag."},
	{name: "version", form: formCount, required: true, about: "A whole number from 1, which rises with each breaking change.",
		value: func(v view) any { return v.Version }, grade: always(grade.VersionChanged)},
	descriptionKey(func(v view) any { return v.Description }),
	{name: "owners", form: formMap, about: "The teams on both sides.", keys: []key{
		{name: "producer", form: formText, about: "Who sends the rows.",
			value: func(v view) any { return v.Owners.Producer }, grade: always(grade.TextChanged)},
		{name: "consumer", form: formText, about: "Who reads them.",
			value: func(v view) any { return v.Owners.Consumer }, grade: always(grade.TextChanged)},
	}},
	{name: "tags", form: formNames, about: "dbt tags for everything that the contract generates.",
		value: func(v view) any { return v.Tags }, grade: gradeTags},
	sourceKey, grainKey, timeKey, deliveryKey, fieldsKey, computedKey, lookupsKey, onViolationKey, changeKey, reconcileKey, modelsKey, relationsKey,
}}

func descriptionKey(value func(view) any) key {
	return key{name: "description", form: formText, about: "Shown in dbt's docs.", value: value, grade: gradeDescription}
}

var sourceKey = key{name: "source", form: formMap, required: true, about: "Where the rows come from: name and table, or ref.", keys: []key{
	{name: "name", form: formName, about: "The dbt source.",
		value: func(v view) any { return v.Source.Name }, grade: always(grade.SourceChanged), in: intakeFormat1},
	{name: "table", form: formName, about: "Its table.",
		value: func(v view) any { return v.Source.Table }, grade: always(grade.SourceChanged), in: intakeFormat1},
	{name: "schema", form: formName, about: "The source's schema, if tidemark declares it (its name).",
		value: func(v view) any { return v.Source.Schema }, grade: gradeSchema, in: intakeFormat1},
	{name: "database", form: formName, about: "Its database or project (the target's).",
		value: func(v view) any { return v.Source.Database }, grade: always(grade.SourceChanged), in: intakeFormat1},
	{name: "ref", form: formName, about: "A model or seed to read instead, but not an ephemeral one.",
		value: func(v view) any { return v.Source.Ref }, grade: always(grade.SourceChanged), in: intakeFormat1},
	{name: "mutable", form: formBool, about: "Rows are updated or deleted in place, and the models follow. Needs `keep: latest`.",
		value: func(v view) any { return v.Source.Mutable }, grade: always(grade.SourceChanged), in: intakeFormat1},
	{name: "payload", form: formName, about: "A column that holds the fields as JSON.",
		value: func(v view) any { return v.Source.Payload }, grade: always(grade.StorageChanged), in: intakeFormat1},
	{name: "payload_type", form: formWord, words: []string{"text", "json"}, about: "The payload column's type (text).",
		value: func(v view) any { return either(v.Source.PayloadIsJSON, "json", "text") }, grade: always(grade.StorageChanged), in: intakeFormat1},
	{name: "where", form: formCondition, about: "A condition on fields or on the payload column; other rows are not input.",
		value: func(v view) any { return v.Source.wholeWhere() }, grade: always(grade.SourceChanged), in: InIntake},
	{name: "retention", form: formDuration, about: "How long the source keeps a row (for ever).",
		needsArrival: true, instead: "rows expire by their arrival; a time.recheck that is shorter than the source keeps rows leaves older dates alone",
		value: func(v view) any { return unlessZero(v.Source.Retention) }, grade: always(grade.SettingChanged)},
	{name: "copy", form: formBool, about: "Whether accepted rows are stored (true). `false` does not go with `retention`, `mutable`, `recheck`, `keep: latest`, a `sequence` or no arrival.",
		value: func(v view) any { return !v.Source.NoCopy }, grade: always(grade.SettingChanged)},
	{name: "ignore", form: formNames, about: "Columns or payload keys that are known and unused.",
		value: func(v view) any { return v.Source.Ignore }, grade: always(grade.SettingChanged)},
	{name: "partition", form: formMap, about: "How the table is partitioned or sharded, if not by an arrival that prunes.",
		value: func(v view) any { return unlessNil(v.Source.Partition) }, keys: []key{
			// A row outside the partition's margin is not read, so declaring one is a promise.
			{name: "column", form: formName, required: true, about: "The column.",
				value: func(v view) any { return v.Source.Partition.Column }, grade: ifSet(grade.PromiseTightened, grade.PromiseLoosened)},
			{name: "type", form: formWord, words: []string{"timestamp", "date", "yyyymmdd"}, about: "Its type (timestamp). Text such as `_TABLE_SUFFIX` is `yyyymmdd`.",
				value: func(v view) any { return v.Source.Partition.Type }, grade: inBoth(always(grade.StorageChanged))},
			{name: "within", form: formDuration, required: true, about: "The most that it may differ from the arrival, or with none from the event. If it is the event, later rows are never read, and `partitioned-by-event` warns.",
				value: func(v view) any { return v.Source.Partition.Within }, grade: inBoth(promise)},
		}},
}}

// wholeWhere returns source.where as it was written, with the payload column as a field.
func (s Source) wholeWhere() Condition {
	if s.PayloadWhere == nil {
		return s.Where
	}
	clause := *s.PayloadWhere
	clause.Field = &Field{Name: s.Payload}
	return append(slices.Clone(s.Where), clause)
}

var grainKey = key{name: "grain", form: formMap, required: true, about: "What one row is.", keys: []key{
	{name: "description", form: formText, about: "What one row is, in words.",
		value: func(v view) any { return v.Grain.Description }, grade: definition(grade.GrainChanged, strings.EqualFold)},
	{name: "key", form: formNames, required: true, about: "The fields that identify a row; copies share them.",
		value: func(v view) any { return v.Grain.Key }, grade: always(grade.KeyChanged), in: intakeFormat1},
	{name: "unique", form: formNames, about: "Fields that together must not repeat among accepted rows. A repeat starts a hold.",
		needsArrival: true, instead: "a repeat starts a hold, which stops at an arrival date; put dbt's unique under the field's dbt.data_tests",
		value: func(v view) any { return v.Grain.Unique }, grade: always(grade.GrainChanged), in: intakeFormat1},
}}

var weekdays = []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}

var timeKey = key{name: "time", form: formMap, required: true, about: "The contract's clocks.", keys: []key{
	{name: "event", form: formName, required: true, about: "The timestamp or date field that gives a row its day.",
		value: func(v view) any { return v.Time.Event }, grade: always(grade.EventChanged), in: intakeFormat1},
	{name: "arrival", form: formNameOrMap, about: "The source's column of when a row was loaded, or a map. It is not a field.", keys: []key{
		{name: "column", form: formName, required: true, about: "The column.",
			value: func(v view) any { return v.Time.Arrival }, grade: gradeArrival, in: intakeFormat1 | modelFormat1},
		{name: "type", form: formWord, words: []string{"timestamp", "date"}, about: "Its type (timestamp).",
			value: func(v view) any { return valueIf(v.Time.ArrivalIsDate, Date) }, grade: always(grade.ArrivalChanged), in: InIntake | InModel},
		{name: "stored_as", form: formWord, words: []string{"text"}, about: "The source holds it as text.",
			value: func(v view) any { return valueIf(v.Time.ArrivalAsText, "text") }, grade: always(grade.StorageChanged), in: InIntake},
		{name: "epoch", form: formWord, words: epochWords, about: "It is a count of this unit since 1970.",
			value: func(v view) any { return epochNames[v.Time.ArrivalEpoch] }, grade: always(grade.ClockChanged), in: InIntake},
	}},
	{name: "zone", form: formName, required: true, about: "The IANA time zone of days, such as Asia/Tokyo.",
		value: func(v view) any { return v.Time.Zone }, grade: always(grade.ZoneChanged), in: intakeFormat1},
	{name: "day_starts", form: formText, about: "The local time at which an event's day starts, such as 04:00 (midnight).",
		value: func(v view) any { return unlessZero(v.Time.DayStarts) }, grade: always(grade.ZoneChanged), in: InIntake},
	{name: "week_starts", form: formWord, words: weekdays, about: "A week's first day (monday).",
		value: func(v view) any { return valueIf(v.Time.WeekStarts > 0, weekdays[v.Time.WeekStarts]) }, grade: gradeWeekStarts, in: InModel},
	{name: "safety", form: formDuration, about: "How long after its arrival a row is readable as a rule (10m). A slower one costs a second read.",
		value: func(v view) any { return v.Time.Safety }, grade: promise},
	{name: "earliest", form: formDate, about: "Earlier events are quarantined (1971-01-01).",
		value: func(v view) any { return v.Time.Earliest }, grade: ifHigher(grade.RangeNarrowed, grade.RuleWidened), in: intakeFormat1},
	{name: "max_ahead", form: formDuration, about: "How far an event may lie after its arrival (1d).",
		value: func(v view) any { return v.Time.MaxAhead }, grade: ifLower(grade.RangeNarrowed, grade.RuleWidened), in: intakeFormat1},
	{name: "final_after", form: formDuration, about: "Days after which a day is final (14d).",
		value: func(v view) any { return dayCount(v.Time.FinalAfter) }, grade: always(grade.FinalityChanged)},
	{name: "late_within", form: formDuration, about: "The producer's promise on lateness; a test warns.",
		value: func(v view) any { return unlessZero(v.Time.LateWithin) }, grade: promise},
	{name: "max_silence", form: formDuration, about: "A test warns when nothing arrives for this long, and from dbt 1.10 so does `dbt source freshness`.",
		value: func(v view) any { return unlessZero(v.Time.MaxSilence) }, grade: always(grade.ChecksChanged)},
	{name: "recheck", form: formDaysOrAll, about: "Days of arrivals that each run compares with the source and repairs, shorter than `retention`; or `all`.",
		value: func(v view) any { return unlessZero(dayCount(v.Time.Recheck)) }, grade: always(grade.SettingChanged)},
}}

var deliveryKey = key{name: "delivery", form: formMap, about: "How copies of a key arrive, and which counts.", keys: []key{
	{name: "guarantee", form: formWord, words: []string{"at_least_once", "at_most_once", "exactly_once"},
		about: "The producer's promise (at_least_once). Rows are deduplicated under all of them.",
		value: func(v view) any { return v.Delivery.Guarantee }, grade: always(grade.TextChanged)},
	{name: "keep", form: formWord, words: []string{"first", "latest"}, about: "Which copy of a key is accepted (first).",
		value: func(v view) any { return v.Delivery.Keep }, grade: always(grade.WinnerChanged), in: intakeFormat1},
	{name: "sequence", form: formNames, about: "The fields, not json, that order copies ahead of their arrival, such as `[file, position]`.",
		value: func(v view) any { return inOrder(v.Delivery.Sequence) }, grade: always(grade.WinnerChanged), in: intakeFormat1},
	{name: "delete_when", form: formCondition, about: "A condition that marks a row as the deletion of its key. Needs `keep: latest`.",
		value: func(v view) any { return v.Delivery.DeleteWhen }, grade: always(grade.WinnerChanged), in: intakeFormat1},
	{name: "previous_key", form: formNames, about: "The fields that hold the key before an update. Where they differ from it, the row also deletes that key.",
		needsArrival: true, instead: "with time.recheck, a key that has left the source is deleted anyway",
		value: func(v view) any { return inOrder(v.Delivery.PreviousKey) }, grade: always(grade.WinnerChanged), in: InIntake},
	{name: "truncate_when", form: formCondition, about: "A condition that marks a row as the deletion of every row that is ordered before it.",
		needsArrival: true, instead: "such a row has no event to stand in for its arrival",
		value: func(v view) any { return v.Delivery.TruncateWhen }, grade: always(grade.WinnerChanged), in: InIntake},
	{name: "redelivery_within", form: formDuration, about: "How far back to look for a copy (all history). Only with `keep: first` and no sequence; shorter than `retention`.",
		needsArrival: true, instead: "remove it, and all history is searched for a copy",
		value: func(v view) any { return unlessZero(v.Delivery.RedeliveryWithin) }, grade: promise, in: intakeFormat1},
	{name: "same_day", form: formBool, about: "A promise that all copies of a key have their event on one day. Not with `mutable`.",
		value: func(v view) any { return unlessZero(v.Delivery.SameDay) }, grade: always(grade.WinnerChanged), in: InIntake},
}}

const warnInstead = "a hold stops at an arrival date; on_violation.warn_above warns without one"

var onViolationKey = key{name: "on_violation", form: formMap, about: "When a test warns of quarantined rows, and when publication stops.", keys: []key{
	{name: "warn_above", form: formShare, about: "A test warns when a larger share of an arrival date is quarantined (0%).",
		value: func(v view) any { return v.OnViolation.WarnAbove }, grade: always(grade.ChecksChanged)},
	{name: "hold_above", form: formShare, about: "Hold when a larger share of an arrival date is quarantined.",
		needsArrival: true, instead: warnInstead,
		value: func(v view) any { return unlessNil(v.OnViolation.HoldAbove) }, grade: always(grade.HoldChanged)},
	{name: "hold_amount", form: formMap, about: "Hold on the quarantined share of an amount.",
		needsArrival: true, instead: warnInstead,
		value: func(v view) any { return unlessNil(v.OnViolation.HoldAmount) }, keys: []key{
			{name: "field", form: formName, required: true, about: "An integer or decimal field.",
				value: func(v view) any { return v.OnViolation.HoldAmount.Field }, grade: always(grade.HoldChanged), in: intakeFormat1},
			{name: "above", form: formShare, required: true, about: "The largest share that passes.",
				value: func(v view) any { return v.OnViolation.HoldAmount.Above }, grade: inBoth(always(grade.HoldChanged))},
		}},
	{name: "min_rows", form: formCount, about: "A date with fewer rows starts no hold on a share (1).",
		value: func(v view) any { return v.OnViolation.MinRows }, grade: always(grade.HoldChanged)},
	{name: "waived", form: formDates, about: "Arrival dates that start no hold.",
		value: func(v view) any { return v.OnViolation.Waived }, grade: always(grade.HoldChanged)},
	{name: "keep_for", form: formDuration, about: "Days after which quarantined raw values become null.",
		value: func(v view) any { return unlessZero(dayCount(v.OnViolation.KeepFor)) }, grade: always(grade.SettingChanged)},
}}

// The terms are themselves protected, or one change could remove the notice
// that the next would need.
var changeKey = key{name: "change", form: formMap, about: "The agreed way to change the contract.", keys: []key{
	{name: "notice", form: formDuration, about: "Days of warning before a breaking change.",
		value: func(v view) any { return dayCount(v.Change.Notice) }, grade: ifLower(grade.TermsShortened, grade.TermsChanged)},
	{name: "migration", form: formDuration, about: "Days for which the old form stays valid.",
		value: func(v view) any { return dayCount(v.Change.Migration) }, grade: ifLower(grade.TermsShortened, grade.TermsChanged)},
	{name: "effective", form: formDate, about: "When this version takes effect.",
		value: func(v view) any { return unlessNil(v.Change.Effective) }, grade: gradeEffective},
}}

var reconcileKey = key{name: "reconcile", form: formMap, about: "The tests that recompute recent days.", keys: []key{
	{name: "days", form: formCountOfDays, about: "How many days they cover (14).",
		value: func(v view) any { return dayCount(v.Reconcile.Days) }, grade: gradeReconcileDays, in: intakeFormat1},
	{name: "severity", form: formWord, words: []string{"warn", "error"}, about: "Their severity in dbt (warn).",
		value: func(v view) any { return v.Reconcile.Severity }, grade: always(grade.ChecksChanged)},
	{name: "against", form: formMap, about: "Another system's totals to compare final days with: ref, or source and table.",
		value: func(v view) any { return unlessNil(v.Reconcile.Against) }, keys: []key{
			{name: "ref", form: formName, about: "A model or seed.",
				value: func(v view) any { return v.Reconcile.Against.Ref }, grade: always(grade.ChecksChanged)},
			{name: "source", form: formName, about: "A source that the project declares.",
				value: func(v view) any { return v.Reconcile.Against.Source }, grade: always(grade.ChecksChanged)},
			{name: "table", form: formName, about: "Its table.",
				value: func(v view) any { return v.Reconcile.Against.Table }, grade: always(grade.ChecksChanged)},
			{name: "model", form: formName, about: "The daily model to compare (the only one).",
				value: func(v view) any { return v.Reconcile.Against.Model }, grade: always(grade.ChecksChanged)},
			{name: "day", form: formName, about: "The other relation's date column (the model's day).",
				value: func(v view) any { return v.Reconcile.Against.Day }, grade: always(grade.ChecksChanged)},
			{name: "measures", form: formNamesOrMap, required: true, about: "Counts and sums to compare: names, or a map from measure to column.",
				value: func(v view) any { return v.Reconcile.Against.Measures }, grade: always(grade.ChecksChanged)},
			{name: "tolerance", form: formShare, about: "The difference allowed: an amount, or a percentage (0).",
				value: func(v view) any { return v.Reconcile.Against.toleranceText() }, grade: always(grade.ChecksChanged)},
		}},
}}

var fieldsKey = key{name: "fields", form: formMaps, required: true, about: "The values of a row. Key, event and sequence fields take no `since`, `per` or `on_violation: warn`.", grade: gradeFields, keys: []key{
	{name: "name", form: formName, required: true, about: "The column's name in the generated models.", in: intakeFormat1 | modelFormat1},
	{name: "type", form: formWord, words: typeNames(allTypes), required: true, about: "The value's type.",
		value: func(v view) any { return v.field.Type }, grade: always(grade.FieldRetyped), in: intakeFormat1 | modelFormat1},
	unitKey, fieldDescriptionKey,
	{name: "per", form: formNames, about: "The value repeats within this group of fields, and counts once for it.",
		value: func(v view) any { return v.field.Per }, grade: always(grade.GrainChanged), in: intakeFormat1},
	{name: "agrees_with", form: formName, about: "A field that has the same value, or a timestamp on this date, for the rows that verify makes up. No run checks it.",
		value: func(v view) any { return v.field.AgreesWith }, grade: always(grade.ChecksChanged)},
	{name: "sensitive", form: formBool, about: "Masked in the quarantine and in messages. Not for key or event fields.",
		value: func(v view) any { return v.field.Sensitive }, grade: ifSet(grade.SettingChanged, grade.FieldUnmasked), in: intakeFormat1},
	{name: "required", form: formBool, about: "A row without it is quarantined.",
		value: func(v view) any { return v.field.Required }, grade: ifSet(grade.FieldRequired, grade.FieldOptional), in: intakeFormat1},
	{name: "min", form: formValue, about: "The least valid value.",
		types: typesBut(String, Boolean, JSON), instead: "for a length, write a pattern such as '.{3,}'",
		value: func(v view) any { return v.field.Min }, grade: ifHigher(grade.RangeNarrowed, grade.RuleWidened), in: intakeFormat1},
	{name: "max", form: formValue, about: "The greatest valid value.",
		types: typesBut(String, Boolean, JSON), instead: "for a length, write a pattern such as '.{1,20}'",
		value: func(v view) any { return v.field.Max }, grade: ifLower(grade.RangeNarrowed, grade.RuleWidened), in: intakeFormat1},
	{name: "values", form: formValues, about: "The only valid values.", types: typesBut(JSON), instead: readFromJSON,
		value: func(v view) any { return v.field.Values }, grade: gradeValues, in: intakeFormat1},
	{name: "pattern", form: formText, about: "An RE2 expression that the whole string must match: no word boundaries, anchors only at its ends, repeats up to 255.",
		types: []Type{String}, instead: "limit other types with min, max or values",
		value: func(v view) any { return v.field.Pattern }, grade: ifSet(grade.PatternChanged, grade.RuleWidened), in: intakeFormat1},
	{name: "since", form: formDate, about: "The field's rules apply from this arrival date on.",
		value: func(v view) any { return unlessNil(v.field.Since) }, grade: gradeSince, in: intakeFormat1},
	{name: "on_violation", form: formWord, words: []string{"quarantine", "warn"}, about: "What becomes of a row that breaks this field's rules (quarantine).",
		value: func(v view) any { return valueIf(v.field.Warns, "warn") }, grade: gradeWarns, in: InIntake},
	{name: "stored_as", form: formWord, words: []string{"text"}, about: "The source holds the value as text.",
		value: func(v view) any { return valueIf(v.field.AsText, "text") }, grade: always(grade.StorageChanged), in: intakeFormat1},
	{name: "epoch", form: formWord, words: epochWords, about: "The timestamp is a count of this unit since 1970.",
		types: []Type{Timestamp}, instead: "write type: timestamp, which is what the count stands for",
		value: func(v view) any { return epochNames[v.field.Epoch] }, grade: always(grade.ClockChanged), in: intakeFormat1},
	{name: "zone", form: formName, about: "The time zone of a timestamp that has no offset.",
		types: []Type{Timestamp}, instead: "the zone of days is time.zone",
		value: func(v view) any { return v.field.Zone }, grade: always(grade.ClockChanged), in: intakeFormat1},
	{name: "round", form: formPlaces, about: "Round to 0 to 9 decimal places. The source may then hold a float.",
		types: []Type{Integer, Decimal}, instead: "write type: decimal, which with round reads a float too",
		value: func(v view) any { return unlessNil(v.field.Round) }, grade: readingUnless(roundsNoAcceptedValue), in: InIntake},
	{name: "missing_values", form: formNames, about: "Raw values that mean none, such as `0000-00-00`.", types: typesBut(JSON), instead: readFromJSON,
		value: func(v view) any { return v.field.MissingValues }, grade: readingUnless(addsOnlyUnreadableValues), in: InIntake},
	{name: "default", form: formValue, about: "The value of a missing field. Not for the event.", types: typesBut(JSON), instead: readFromJSON,
		value: func(v view) any { return v.field.Default }, grade: readingUnless(defaultsOnlyQuarantinedRows), in: InIntake},
	{name: "column", form: formNames, about: "A source column or dotted struct path, even beside a payload.",
		value: func(v view) any { return v.field.Origin }, grade: gradeOrigin, in: intakeFormat1},
	{name: "path", form: formNames, about: "JSON keys in the payload, or else a column and its struct members (the name).",
		value: func(v view) any { return v.field.Origin }, grade: gradeOrigin, in: intakeFormat1},
	{name: "fallback", form: formNames, about: "A full path that is read where the first has no value, such as `before.id`.",
		value: func(v view) any { return unlessNil(v.field.Fallback) }, grade: readingUnless(fillsOnlyQuarantinedRows), in: InIntake},
	// A rebuild still needs the former name long after the last row has used it.
	{name: "renamed_from", form: formNameOrMap, about: "The former path, read until `change.effective` plus `change.migration`; or a map.",
		value: func(v view) any { return unlessNil(v.field.RenamedFrom) }, keys: []key{
			{name: "name", form: formNames, required: true, about: "The former column or path.",
				value: func(v view) any { return v.field.RenamedFrom.Origin }, grade: gradeFormerName, in: intakeFormat1},
			{name: "until", form: formDate, required: true, about: "The first arrival date on which it is no longer read.",
				value: func(v view) any { return v.field.RenamedFrom.Until }, grade: inBoth(gradeFormerNameUntil), in: intakeFormat1},
		}},
	columnPropertiesKey,
}}

var relationsKey = key{name: "relations", form: formMap, about: "Names, folders and configs of the relations beside the models.", keys: []key{
	relationKey(Intake, "Every row read, typed and judged (`<contract>_intake`)."),
	relationKey(Ledger, "Counts and checksums (`<contract>_ledger`)."),
	relationKey(Staging, "The accepted rows (`stg_<contract>`)."),
	relationKey(Published, "The accepted rows as of a hold (`<contract>_published`)."),
	relationKey(Changes, "The signed rows (`<contract>_changes`)."),
	relationKey(Quarantine, "The rejected rows (`<contract>_quarantine`)."),
	relationKey(Audit, "Counts by arrival date (`<contract>_audit`)."),
	relationKey(Days, "Stale, held and final days (`<contract>_days`)."),
}}

func relationKey(role Role, about string) key {
	return key{name: string(role), form: formMap, about: about, grade: gradeRelation, keys: []key{
		{name: "name", form: formName, about: "The dbt model's name.",
			value: func(v view) any { return cmp.Or(v.relation.Name, role.DefaultName(v.Name)) }, grade: func(d difference) { d.differ(d.moveRule()) }},
		folderKey, configKey,
	}}
}

// These keys stand in more than one place.
var (
	folderKey = key{name: "folder", form: formName, about: "The model's folder, from the project root and under a model path.",
		value: func(v view) any { return v.relation.Folder }, grade: always(grade.SettingChanged)}
	configKey = key{name: "config", form: formFreeMap, about: "Passed to dbt's config().", grade: gradeConfig}

	// In a unit, case matters: mW is not MW.
	unitKey = key{name: "unit", form: formText, about: "What the number counts, such as JPY with tax.",
		value: func(v view) any { return v.field.Unit }, grade: definition(grade.UnitChanged, func(a, b string) bool { return a == b })}
	fieldDescriptionKey = descriptionKey(func(v view) any { return v.field.Description })

	testsKey            = propertyKey("data_tests", formTests, "dbt's generic tests. A source field's run on the staging view alone.", grade.ChecksChanged)
	metaKey             = propertyKey("meta", formFreeMap, "dbt's meta.", grade.SettingChanged)
	tagsKey             = propertyKey("tags", formNames, "dbt tags.", grade.SettingChanged)
	columnPropertiesKey = key{name: "dbt", form: formMap, about: "Passed to the column's generated properties.", keys: []key{
		testsKey, metaKey, tagsKey, propertyKey("policy_tags", formNames, "BigQuery's policy tags.", grade.AccessChanged),
	}}
)

func propertyKey(name string, form *form, about string, rule *grade.Rule) key {
	return key{name: name, form: form, about: about, value: func(v view) any { return v.dbt[name] }, grade: unshown(rule)}
}
