// Package grade names the kinds of change to a contract, and says whom each one hurts.
package grade

import "strings"

// Effect is a set of the ways in which a change can hurt.
type Effect uint8

// A change with no effect is compatible.
const (
	// Producers: rows in the old form no longer pass.
	Producers Effect = 1 << iota
	// Consumers: a query of the old relations may fail, or meet what it never did.
	Consumers
	// Meaning: the same query still runs, and its numbers mean something else.
	Meaning
)

var effects = []struct {
	effect      Effect
	word, words string
}{
	{Producers, "producers", "breaks producers"},
	{Consumers, "consumers", "breaks consumers"},
	{Meaning, "meaning", "changes meaning"},
}

// Words lists the effects as JSON output spells them.
func (e Effect) Words() []string {
	words := []string{}
	for _, known := range effects {
		if e&known.effect != 0 {
			words = append(words, known.word)
		}
	}
	return words
}

func (e Effect) String() string {
	var parts []string
	for _, known := range effects {
		if e&known.effect != 0 {
			parts = append(parts, known.words)
		}
	}
	if parts == nil {
		return "compatible"
	}
	return strings.Join(parts, ", ")
}

// Rule is a kind of change. Its ID never changes.
type Rule struct {
	ID     string
	Effect Effect
	// Caution is set for a compatible change that deserves a warning.
	Caution string
	// Tightens is set for a stricter rule on a value, which since can put off.
	Tightens bool
}

// Rules lists every rule, in the order of docs/changes.md.
var Rules []*Rule

func rule(id string, effect Effect) *Rule {
	Rules = append(Rules, &Rule{ID: id, Effect: effect})
	return Rules[len(Rules)-1]
}

func caution(id, why string) *Rule {
	r := rule(id, 0)
	r.Caution = why
	return r
}

func tightening(id string) *Rule {
	r := rule(id, Producers)
	r.Tightens = true
	return r
}

// The rules, which docs/changes.md describes.
var (
	ContractAdded    = rule("contract-added", 0)
	FieldAdded       = rule("field-added", 0)
	ModelAdded       = rule("model-added", 0)
	MeasureAdded     = rule("measure-added", 0)
	TextChanged      = rule("text-changed", 0)
	VersionChanged   = rule("version-changed", 0)
	TermsChanged     = rule("terms-changed", 0)
	SettingChanged   = rule("setting-changed", 0)
	ChecksChanged    = rule("checks-changed", 0)
	HoldChanged      = rule("hold-changed", 0)
	RuleWidened      = rule("rule-widened", 0)
	PromiseLoosened  = rule("promise-loosened", 0)
	FormerNameKept   = rule("former-name-kept", 0)
	RulesPostponed   = caution("rules-postponed", "since covers all of a field's rules, so earlier rows that its old rules quarantine today will be accepted")
	FieldsReordered  = caution("fields-reordered", "the order of the fields decides between tied copies of a key")
	FieldUnmasked    = caution("field-unmasked", "its raw values will be readable in the quarantine")
	AccessChanged    = caution("access-changed", "who may read the column changes with its policy tags")
	LookbackNarrowed = caution("lookback-narrowed", "days with later rows than that stay stale until a wider run")
	HistoryLeft      = caution("history-left-behind", "the new table starts from the source, which has lost its expired rows: copy the old table to it first")

	RequiredFieldAdded = tightening("required-field-added")
	FieldRequired      = tightening("field-required")
	RangeNarrowed      = tightening("range-narrowed")
	ValuesNarrowed     = tightening("values-narrowed")
	PatternChanged     = tightening("pattern-changed")
	RulesBackdated     = tightening("rules-backdated")
	RulesEnforced      = rule("rules-enforced", Producers)
	FieldMoved         = rule("field-moved", Producers)
	FormerNameDropped  = rule("former-name-dropped", Producers)
	StorageChanged     = rule("storage-changed", Producers)
	PromiseTightened   = rule("promise-tightened", Producers)

	FieldRemoved  = rule("field-removed", Consumers)
	FieldOptional = rule("field-optional", Consumers)
	ColumnRenamed = rule("column-renamed", Consumers)
	ModelRemoved  = rule("model-removed", Consumers)
	// A measure's name is all that identifies it, so a renamed one was removed.
	MeasureRemoved = rule("measure-removed", Consumers)
	RelationMoved  = rule("relation-moved", Consumers)

	FieldRetyped    = rule("field-retyped", Producers|Consumers)
	TermsShortened  = rule("terms-shortened", Producers|Consumers)
	ContractRetired = rule("contract-retired", Producers|Consumers)
	ContractRemoved = rule("contract-removed", Producers|Consumers)

	GrainChanged     = rule("grain-changed", Meaning)
	KeyChanged       = rule("key-changed", Meaning)
	UnitChanged      = rule("unit-changed", Meaning)
	ZoneChanged      = rule("zone-changed", Meaning)
	EventChanged     = rule("event-changed", Meaning)
	WinnerChanged    = rule("winner-changed", Meaning)
	SourceChanged    = rule("source-changed", Meaning)
	FinalityChanged  = rule("finality-changed", Meaning)
	MeasureRedefined = rule("measure-redefined", Meaning)
	ModelRefiltered  = rule("model-refiltered", Meaning)
	FieldRedefined   = rule("field-redefined", Meaning)
	HistoryRetimed   = rule("history-retimed", Meaning)
	SelectChanged    = rule("select-changed", Meaning)
	ModelRegrained   = rule("model-regrained", Consumers|Meaning)
	ArrivalChanged   = rule("arrival-changed", Consumers|Meaning)
	ClockChanged     = rule("clock-changed", Producers|Meaning)
	ReadingChanged   = rule("reading-changed", Producers|Meaning)
)
