package breaking

import (
	"fmt"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/grade"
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
	deployment         = "deployment"
)

func days(n int) string { return fmt.Sprintf("%dd", n) }

func plusDays(day contract.Day, n int) contract.Day {
	return day + contract.Day(n)
}

// unmetTerms returns what is missing for the contract's changes to pass.
func (r *ContractReport) unmetTerms(today contract.Day) diag.List {
	before, after := r.Old, r.New
	var unmet diag.List
	refuse := func(id, key, hint, format string, args ...any) {
		unmet = append(unmet, diag.Errorf(after.At(key), id, "%s: %s", r.Name, fmt.Sprintf(format, args...)).WithHint(hint))
	}
	if after.Version < before.Version {
		refuse(versionLowered, "version", "a version never goes back; if the base has moved on, merge it first",
			"the version falls from %d to %d", before.Version, after.Version)
	}
	if r.Effect() == 0 {
		return unmet
	}
	if after.Version == before.Version {
		refuse(versionNotRaised, "version", fmt.Sprintf("set version: %d", before.Version+1), "a breaking change needs a new version")
	}

	notice := max(before.Change.Notice, after.Change.Notice)
	earliest := plusDays(today, notice)
	hint := fmt.Sprintf("set change.effective to %s or later", earliest)
	switch effective := after.Change.Effective; {
	case effective == nil:
		refuse(effectiveMissing, "change.effective", hint, "a breaking change needs an effective date")
	case *effective < earliest:
		refuse(noticeTooShort, "change.effective", hint, "%s is less than the notice of %s after %s", effective, days(notice), today)
	}

	// Shortening the terms must be possible, but not for a change that comes with it.
	onlyTerms := !slices.ContainsFunc(r.Changes, func(c contract.Edit) bool { return c.Rule.Effect != 0 && c.Rule != grade.TermsShortened })
	_, declared := after.Positions["change.migration"]
	switch agreed := before.Change.Migration; {
	case !declared:
		refuse(migrationMissing, "change.migration", fmt.Sprintf("set change.migration to %s or more", days(agreed)), "a breaking change needs a migration period")
	case after.Change.Migration < agreed && !onlyTerms:
		refuse(migrationTooShort, "change.migration", "keep the period for this change, and shorten it in one of its own",
			"the migration period of %s is shorter than the agreed %s", days(after.Change.Migration), days(agreed))
	}
	return unmet
}

// unmetRetirement is for a deleted contract, which has no version left to raise.
func (r *ContractReport) unmetRetirement(today contract.Day) diag.List {
	pos, terms := diag.Pos{File: r.Old.File}, r.Old.Change
	if !r.Old.Retired() || terms.Effective == nil {
		return diag.List{diag.Errorf(pos, notRetired, "%s: the contract is deleted without having been retired", r.Name).
			WithHint("first give it the tag " + contract.RetiredTag + ", as a breaking change; delete it once that change's migration period is over")}
	}
	if end := plusDays(*terms.Effective, terms.Migration); today < end {
		return diag.List{diag.Errorf(pos, notRetired, "%s: the contract is deleted before its migration period is over", r.Name).
			WithHint(fmt.Sprintf("delete it on %s or later", end))}
	}
	return nil
}

// warnOfUnrealMigrations finds each change under which the generated SQL would
// reject rows that are accepted today, or that the migration period allows.
func (r *ContractReport) warnOfUnrealMigrations(today contract.Day) {
	terms := r.New.Change
	start := plusDays(today, max(terms.Notice, r.Old.Change.Notice))
	if terms.Effective != nil {
		start = max(start, *terms.Effective)
	}
	// Some of today's rows have arrived already.
	end := max(plusDays(start, terms.Migration), today+1)
	for _, c := range r.Changes {
		from, remedy, affected := r.strictFrom(c, end)
		switch {
		case !affected:
		case from == nil || *from <= today:
			loss := "quarantined"
			if (c.Rule == grade.FieldMoved || c.Rule == grade.FormerNameDropped) && !c.Field.Required {
				loss = "read as missing"
			} else if c.Rule == grade.ReadingChanged {
				loss = "read differently"
			}
			r.warn(c.Pos, historyAtRisk, remedy, "with the change to %s, rows that are accepted today can be %s", c.Path, loss)
		case *from < end:
			r.warn(c.Pos, migrationCutShort, remedy, "the change to %s applies from %s, but the migration period runs until %s", c.Path, from, end)
		}
	}
}

// strictFrom returns the first arrival date on which a change refuses rows in
// the old form, nil if that is all history, and how to put it off until end.
func (r *ContractReport) strictFrom(c contract.Edit, end contract.Day) (from *contract.Day, remedy string, affected bool) {
	f := c.Field
	if c.Rule.Tightens {
		if f == nil || f == r.New.Time.Event || slices.Contains(r.New.Delivery.Sequence, f) || slices.Contains(r.New.Grain.Key, f) {
			return nil, "this rule cannot have since: run tidemark validate on an export of the source first", true
		}
		return f.Since, fmt.Sprintf("give the field since: %s, so that its rules leave earlier rows alone", end), true
	}
	switch c.Rule {
	case grade.RulesEnforced, grade.ReadingChanged:
		return nil, "it applies to rows whenever they arrived: run tidemark validate on an export of the source first", true
	case grade.FieldMoved:
		if f.RenamedFrom != nil && r.before(f).Origin.Equal(f.RenamedFrom.Origin) {
			from = &f.RenamedFrom.Until
		}
		return from, fmt.Sprintf("give the field renamed_from with its present place, until %s", end), true
	case grade.FormerNameDropped:
		return nil, "keep renamed_from for as long as the source holds rows with the former name", true
	case grade.FieldRetyped, grade.StorageChanged, grade.ClockChanged:
		if c.Rule == grade.FieldRetyped && f.Type == contract.Decimal && r.before(f).Type == contract.Integer {
			return nil, "only an integer of 19 digits is at risk, because a decimal is below 10^18", true
		}
		return nil, "a value that cannot be read is quarantined whenever it arrived: add a new field, and remove the old one later", true
	}
	return nil, "", false
}

// before returns what a field was in the old contract: the zero Field if it is new.
func (r *ContractReport) before(f *contract.Field) *contract.Field {
	for old, successor := range r.successor {
		if successor == f {
			return old
		}
	}
	return &contract.Field{}
}
