// Package breaking grades the changes between two versions of a project's
// contracts, and says whether they were announced as the contracts require.
package breaking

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

var (
	contractAdded    = rule("contract-added", 0)
	fieldAdded       = rule("field-added", 0)
	modelAdded       = rule("model-added", 0)
	measureAdded     = rule("measure-added", 0)
	textChanged      = rule("text-changed", 0)
	versionChanged   = rule("version-changed", 0)
	termsChanged     = rule("terms-changed", 0)
	settingChanged   = rule("setting-changed", 0)
	checksChanged    = rule("checks-changed", 0)
	holdChanged      = rule("hold-changed", 0)
	ruleWidened      = rule("rule-widened", 0)
	promiseLoosened  = rule("promise-loosened", 0)
	formerNameKept   = rule("former-name-kept", 0)
	rulesPostponed   = caution("rules-postponed", "since covers all of a field's rules, so earlier rows that its old rules quarantine today will be accepted")
	fieldsReordered  = caution("fields-reordered", "the order of the fields decides between tied copies of a key")
	fieldUnmasked    = caution("field-unmasked", "its raw values will be readable in the quarantine")
	lookbackNarrowed = caution("lookback-narrowed", "days with later rows than that stay stale until a wider run")
	historyLeft      = caution("history-left-behind", "the new table starts from the source, which has lost its expired rows: copy the old table to it first")

	requiredFieldAdded = rule("required-field-added", Producers)
	fieldRequired      = rule("field-required", Producers)
	rangeNarrowed      = rule("range-narrowed", Producers)
	valuesNarrowed     = rule("values-narrowed", Producers)
	patternChanged     = rule("pattern-changed", Producers)
	rulesBackdated     = rule("rules-backdated", Producers)
	fieldMoved         = rule("field-moved", Producers)
	formerNameDropped  = rule("former-name-dropped", Producers)
	storageChanged     = rule("storage-changed", Producers)
	promiseTightened   = rule("promise-tightened", Producers)

	fieldRemoved  = rule("field-removed", Consumers)
	fieldOptional = rule("field-optional", Consumers)
	columnRenamed = rule("column-renamed", Consumers)
	modelRemoved  = rule("model-removed", Consumers)
	// A measure's name is all that identifies it, so a renamed one was removed.
	measureRemoved = rule("measure-removed", Consumers)
	relationMoved  = rule("relation-moved", Consumers)

	fieldRetyped    = rule("field-retyped", Producers|Consumers)
	termsShortened  = rule("terms-shortened", Producers|Consumers)
	contractRetired = rule("contract-retired", Producers|Consumers)
	contractRemoved = rule("contract-removed", Producers|Consumers)

	grainChanged     = rule("grain-changed", Meaning)
	keyChanged       = rule("key-changed", Meaning)
	unitChanged      = rule("unit-changed", Meaning)
	zoneChanged      = rule("zone-changed", Meaning)
	eventChanged     = rule("event-changed", Meaning)
	winnerChanged    = rule("winner-changed", Meaning)
	sourceChanged    = rule("source-changed", Meaning)
	finalityChanged  = rule("finality-changed", Meaning)
	measureRedefined = rule("measure-redefined", Meaning)
	modelRefiltered  = rule("model-refiltered", Meaning)
	modelRegrained   = rule("model-regrained", Consumers|Meaning)
	arrivalChanged   = rule("arrival-changed", Consumers|Meaning)
	clockChanged     = rule("clock-changed", Producers|Meaning)
)

// The ids of what is reported about a contract's changes taken together.
const (
	versionLowered     = "version-lowered"
	versionNotRaised   = "version-not-raised"
	effectiveMissing   = "effective-missing"
	noticeTooShort     = "notice-too-short"
	migrationMissing   = "migration-missing"
	migrationTooShort  = "migration-too-short"
	notRetired         = "not-retired"
	migrationCutShort  = "migration-cut-short"
	historyAtRisk      = "history-at-risk"
	fixturesQuarantine = "fixtures-quarantined"
	fixtureUnread      = "fixture-unread"
	rebuildNeeded      = "rebuild-needed"
)
