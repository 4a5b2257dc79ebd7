package contract

import "github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"

// form is how a key's value is written.
type form int

const (
	formText form = iota
	formName
	formNames // one name, or a list of them
	formWord  // one of key.words
	formBool
	formCount
	formDuration
	formCountOfDays // 14, or 14d
	formDate
	formDates
	formShare
	formValue
	formValues
	formCondition
	formFreeMap
	formFreeList
	formPlaces    // a count from zero
	formDaysOrAll // a duration, or all
	formNamesOrMap
	formMap       // of key.keys
	formMaps      // a list of maps of key.keys
	formNameOrMap // a name, or a map of key.keys
)

// key describes one key of a contract. The loader's checks for unknown and
// missing keys, the JSON Schema and Keys all come from this one table.
type key struct {
	name     string
	form     form
	about    string
	required bool
	words    []string
	keys     []key
}

func optional(name string, form form, about string, keys ...key) key {
	return key{name: name, form: form, about: about, keys: keys}
}

func required(name string, form form, about string, keys ...key) key {
	return key{name: name, form: form, about: about, keys: keys, required: true}
}

func (k key) of(words ...string) key {
	k.words = words
	return k
}

var (
	folderKey = optional("folder", formName, "The model's folder, from the project root and under a model path.")
	configKey = optional("config", formFreeMap, "Passed to dbt's config().")
	whereKey  = optional("where", formCondition, "Only rows that meet this condition.")

	testsKey            = optional("data_tests", formFreeList, "dbt's generic tests.")
	metaKey             = optional("meta", formFreeMap, "dbt's meta.")
	tagsKey             = optional("tags", formNames, "dbt tags.")
	columnPropertiesKey = optional("dbt", formMap, "Passed to the column's generated properties.", testsKey, metaKey, tagsKey,
		optional("policy_tags", formNames, "BigQuery's policy tags."))
)

func relationKey(role Role, about string) key {
	return optional(string(role), formMap, about, optional("name", formName, "The dbt model's name."), folderKey, configKey)
}

var contractKey = required("", formMap, "A tidemark contract: one source table and the models built from it.",
	required("name", formName, "Names the generated relations, their folder and their tag."),
	required("version", formCount, "Rises with each breaking change."),
	optional("description", formText, "Shown in dbt's docs."),
	optional("owners", formMap, "The teams on both sides.",
		optional("producer", formText, "Who sends the rows."),
		optional("consumer", formText, "Who reads them.")),
	optional("tags", formNames, "dbt tags for everything that the contract generates."),
	sourceKey,
	required("grain", formMap, "What one row is.",
		optional("description", formText, "What one row is, in words."),
		required("key", formNames, "The fields that identify a row; copies share them."),
		optional("unique", formNames, "Fields that together must not repeat among accepted rows.")),
	timeKey,
	optional("delivery", formMap, "How copies of a key arrive, and which counts.",
		optional("guarantee", formWord, "The producer's promise; rows are deduplicated under all of them.").
			of("at_least_once", "at_most_once", "exactly_once"),
		optional("keep", formWord, "Which copy of a key is accepted (first).").of("first", "latest"),
		optional("sequence", formNames, "The fields that order copies, ahead of their arrival."),
		optional("redelivery_within", formDuration, "How far back to look for a copy (all history)."),
		optional("delete_when", formCondition, "Marks a row as the deletion of its key.")),
	fieldsKey,
	optional("on_violation", formMap, "When publication stops.",
		optional("warn_above", formShare, "A test warns when a larger share of an arrival date is quarantined (0%)."),
		optional("hold_above", formShare, "Hold when a larger share of an arrival date is quarantined."),
		optional("hold_amount", formMap, "Hold on the quarantined share of an amount.",
			required("field", formName, "An integer or decimal field."),
			required("above", formShare, "The largest share that passes.")),
		optional("min_rows", formCount, "A date with fewer rows starts no hold on a share (1)."),
		optional("waived", formDates, "Arrival dates that start no hold."),
		optional("keep_for", formDuration, "Days after which quarantined raw values become null.")),
	optional("change", formMap, "The agreed way to change the contract.",
		optional("notice", formDuration, "Days of warning before a breaking change."),
		optional("migration", formDuration, "Days for which the old form stays valid."),
		optional("effective", formDate, "When this version takes effect.")),
	reconcileKey,
	modelsKey,
	optional("relations", formMap, "Names, folders and configs of the relations beside the models.",
		relationKey(Intake, "Every row read, typed and judged (<contract>_intake)."),
		relationKey(Ledger, "Counts and checksums, the cutoff and the hold (<contract>_ledger)."),
		relationKey(Staging, "The accepted rows (stg_<contract>)."),
		relationKey(Published, "The accepted rows as of a hold (<contract>_published)."),
		relationKey(Quarantine, "The rejected rows (<contract>_quarantine)."),
		relationKey(Audit, "Counts by arrival date (<contract>_audit)."),
		relationKey(Days, "Stale, held and final days (<contract>_days).")),
)

var sourceKey = required("source", formMap, "Where the rows come from: name and table, or ref.",
	optional("name", formName, "The dbt source."),
	optional("table", formName, "Its table."),
	optional("schema", formName, "The source's schema (its name)."),
	optional("database", formName, "The source's database or project."),
	optional("ref", formName, "A model or seed to read in place of a source."),
	optional("payload", formName, "A column that holds the fields as JSON."),
	optional("payload_type", formWord, "The payload column's type (text).").of("text", "json"),
	optional("partition", formMap, "The partition column, where it is not the arrival column.",
		required("column", formName, "The column."),
		required("within", formDuration, "The most that it may differ from the arrival."),
		optional("type", formWord, "Its type (timestamp).").of("timestamp", "date")),
	optional("retention", formDuration, "How long the source keeps a row."),
	optional("mutable", formBool, "Rows are updated in place."),
	optional("ignore", formNames, "Columns or payload keys that are known and unused."),
	optional("where", formCondition, "A condition on fields or on the payload column; other rows are not input."),
)

var timeKey = required("time", formMap, "The contract's clocks.",
	required("event", formName, "The timestamp or date field that gives a row its day."),
	optional("arrival", formNameOrMap, "The source's column of when a row was loaded; not a field.",
		required("column", formName, "The column."),
		optional("type", formWord, "Its type (timestamp).").of("timestamp", "date"),
		optional("stored_as", formWord, "The source holds it as text.").of("text"),
		optional("epoch", formWord, "It is a count of this unit since 1970.").of("seconds", "milliseconds", "microseconds")),
	required("zone", formName, "The IANA time zone of days, such as Asia/Tokyo."),
	optional("safety", formDuration, "How long after its arrival a row is sure to be readable (10m)."),
	optional("earliest", formDate, "Earlier events are quarantined (1971-01-01)."),
	optional("max_ahead", formDuration, "How far an event may lie after its arrival (1d)."),
	optional("final_after", formDuration, "Days after which a day is final (14d)."),
	optional("late_within", formDuration, "The producer's promise on lateness; a test warns."),
	optional("max_silence", formDuration, "A test warns when nothing arrives for this long."),
	optional("recheck", formDaysOrAll, "Days of arrivals that each run compares with the source, and repairs."),
)

var fieldsKey = required("fields", formMaps, "The values of a row, with their rules.",
	required("name", formName, "The column's name in the generated models."),
	required("type", formWord, "The value's type.").
		of("string", "integer", "decimal", "float", "boolean", "date", "timestamp", "json"),
	optional("required", formBool, "A row without it is quarantined."),
	optional("min", formValue, "The least valid value."),
	optional("max", formValue, "The greatest valid value."),
	optional("values", formValues, "The only valid values."),
	optional("pattern", formText, "A regular expression that the whole string must match."),
	optional("unit", formText, "What the number counts, such as JPY with tax."),
	optional("description", formText, "Shown in dbt's docs."),
	optional("column", formNames, "A source column or dotted struct path, even beside a payload."),
	optional("path", formNames, "JSON keys in the payload, or else a column and its struct members."),
	optional("stored_as", formWord, "The source holds the value as text.").of("text"),
	optional("epoch", formWord, "The timestamp is a count of this unit since 1970.").of("seconds", "milliseconds", "microseconds"),
	optional("zone", formName, "The time zone of a timestamp that has no offset."),
	optional("per", formNames, "The value repeats within this group of fields, and counts once for it."),
	optional("sensitive", formBool, "Masked in the quarantine."),
	optional("since", formDate, "The field's rules apply from this arrival date on."),
	optional("renamed_from", formNameOrMap, "The field's former place in the source.",
		required("name", formNames, "The former column or path."),
		required("until", formDate, "The first arrival date on which it is no longer read.")),
	optional("on_violation", formWord, "What becomes of a row that breaks this field's rules (quarantine).").of("quarantine", "warn"),
	optional("round", formPlaces, "Round to this many decimal places, half away from zero."),
	optional("missing_values", formNames, "Raw values that mean none."),
	optional("fallback", formNames, "A path that is read where the first has no value."),
	columnPropertiesKey,
)

var reconcileKey = optional("reconcile", formMap, "The tests that recompute recent days.",
	optional("days", formCountOfDays, "How many days they cover (14)."),
	optional("severity", formWord, "Their severity in dbt (warn).").of("warn", "error"),
	optional("against", formMap, "Daily totals from another system: ref, or source and table.",
		optional("ref", formName, "A model or seed."),
		optional("source", formName, "A source that the project declares."),
		optional("table", formName, "Its table."),
		optional("model", formName, "The daily model to compare (the only one)."),
		optional("day", formName, "The other relation's date column (the model's day)."),
		required("measures", formNamesOrMap, "Counts and sums to compare: names, or a map from measure to column."),
		optional("tolerance", formShare, "The difference allowed: an amount, or a percentage (0).")),
)

var modelsKey = optional("models", formMaps, "The tables that users read.",
	required("name", formName, "The dbt model's name."),
	required("kind", formWord, "What one row of it is.").of("daily", "running", "current", "batch"),
	optional("description", formText, "Shown in dbt's docs."),
	optional("day", formName, "The name of its day column (event_date)."),
	optional("by", formNames, "The fields to group by."),
	optional("measures", formMaps, "Its aggregated columns.",
		required("name", formName, "The column's name."),
		required("agg", formWord, "The aggregate.").of("count", "count_distinct", "sum", "min", "max", "avg"),
		optional("field", formName, "The field to aggregate; a count of rows has none."),
		optional("description", formText, "Shown in dbt's docs."),
		whereKey,
		optional("negate_when", formCondition, "Rows that subtract from a count or sum."),
		columnPropertiesKey),
	whereKey,
	optional("lookback", formDuration, "Days of lateness beyond which a day may be deferred."),
	optional("from", formName, "The batch that a current model reads."),
	optional("consumers", formNames, "The models that read a batch; it keeps rows until they have them."),
	folderKey,
	configKey,
	optional("dbt", formMap, "Passed to the model's generated properties.", testsKey, metaKey, tagsKey),
)

// Keys lists every key of a contract that holds a value rather than further
// keys, as dotted paths such as "time.zone" and "models.measures.agg".
func Keys() []string { return contractKey.leaves("") }

func (k key) leaves(prefix string) []string {
	var paths []string
	for _, child := range k.keys {
		if child.keys == nil {
			paths = append(paths, prefix+child.name)
		}
		paths = append(paths, child.leaves(prefix+child.name+".")...)
	}
	return paths
}

// checkKeys reports unknown keys and words throughout a map, and unless the
// map is only partial, missing keys.
func (k key) checkKeys(r *yamldoc.Reader, n *yamldoc.Node, partial bool) {
	names := make([]string, len(k.keys))
	for i, child := range k.keys {
		names[i] = child.name
	}
	r.Map(n, names...)
	for _, child := range k.keys {
		switch value := n.Get(child.name); {
		case value == nil:
			if child.required && !partial {
				r.Require(n, child.name)
			}
		case child.form == formWord:
			r.OneOf(value, child.words...)
		case child.form == formMaps:
			for _, item := range r.List(value) {
				child.checkKeys(r, item, partial)
			}
		case child.form == formMap, child.form == formNameOrMap && value.Kind == yamldoc.Map:
			child.checkKeys(r, value, partial)
		}
	}
}
