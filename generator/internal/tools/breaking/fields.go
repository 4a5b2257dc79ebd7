package breaking

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// successors maps each old field that lives on to its new self.
type successors map[*contract.Field]*contract.Field

// name returns what a field of either version is called in the new one.
func (s successors) name(f *contract.Field) string {
	if f == nil {
		return ""
	}
	return cmp.Or(s[f], f).Name
}

// pairFields pairs fields by name. A field whose name is gone lives on in a new
// one that reads its place in the source, now or as renamed_from.
func pairFields(before, after *contract.Contract) successors {
	successor := successors{}
	added := slices.DeleteFunc(slices.Clone(after.Fields), func(f *contract.Field) bool { return before.Field(f.Name) != nil })
	for _, old := range before.Fields {
		if same := after.Field(old.Name); same != nil {
			successor[old] = same
		} else if i := slices.IndexFunc(added, func(f *contract.Field) bool { return reads(f, old.Origin) }); i >= 0 {
			successor[old] = added[i]
			added = slices.Delete(added, i, i+1)
		}
	}
	return successor
}

func reads(f *contract.Field, origin contract.Origin) bool {
	return place(f.Origin) == place(origin) || f.RenamedFrom != nil && place(f.RenamedFrom.Origin) == place(origin)
}

func (s scope) ofField(f *contract.Field) scope {
	inner := s.item("fields", f.Name)
	inner.field = f
	return inner
}

func (s scope) fields() {
	var kept []*contract.Field // new fields, in the order of the old ones
	for _, old := range s.old.Fields {
		if f := s.successor[old]; f != nil {
			kept = append(kept, f)
			s.ofField(f).compareField(old, f)
		} else {
			s.item("fields", old.Name).reportItem(fieldRemoved, "is removed")
		}
	}
	next, reordered := 0, false
	for _, f := range s.new.Fields {
		switch {
		case slices.Contains(kept, f):
			if kept[next] != f && !reordered {
				reordered = true
				s.ofField(f).reportItem(fieldsReordered, "now comes before "+kept[next].Name)
			}
			next++
		case f.Required:
			s.ofField(f).reportItem(requiredFieldAdded, "is new and required")
		default:
			s.ofField(f).reportItem(fieldAdded, "is new")
		}
	}
}

func (s scope) compareField(before, after *contract.Field) {
	if before.Name != after.Name {
		s.reportItem(columnRenamed, "was called "+before.Name)
	}
	s.differ(fieldRetyped, "type", string(before.Type), string(after.Type))
	s.definition(unitChanged, "unit", before.Unit, after.Unit)
	s.description(before.Description, after.Description)
	s.fieldSet(grainChanged, "per", before.Per, after.Per)
	s.differ(either(before.Sensitive, fieldUnmasked, settingChanged), "sensitive", strconv.FormatBool(before.Sensitive), strconv.FormatBool(after.Sensitive))
	s.fieldRules(before, after)
	s.fieldStorage(before, after)
	s.formerName(before, after)
}

func (s scope) fieldRules(before, after *contract.Field) {
	s.differ(either(after.Required, fieldRequired, fieldOptional), "required", strconv.FormatBool(before.Required), strconv.FormatBool(after.Required))
	// Limits of different types cannot be ranked, so any new one counts as narrower.
	narrower := func(old, bound contract.Value, inwards int) bool {
		return bound != nil && (old == nil || before.Type != after.Type || reference.Compare(bound, old)*inwards > 0)
	}
	s.differ(either(narrower(before.Min, after.Min, 1), rangeNarrowed, ruleWidened), "min", limit(before.Min), limit(after.Min))
	s.differ(either(narrower(before.Max, after.Max, -1), rangeNarrowed, ruleWidened), "max", limit(before.Max), limit(after.Max))
	s.allowedValues(valueTexts(before.Values), valueTexts(after.Values))
	s.differ(either(after.Pattern != "", patternChanged, ruleWidened), "pattern", quoted(before.Pattern), quoted(after.Pattern))

	since := settingChanged
	switch later := after.Since != nil && (before.Since == nil || *after.Since > *before.Since); {
	case later && hasRules(before):
		since = rulesPostponed
	case !later && hasRules(after):
		since = rulesBackdated
	}
	s.differ(since, "since", optional(before.Since), optional(after.Since))
}

func hasRules(f *contract.Field) bool {
	return f.Required || f.Min != nil || f.Max != nil || len(f.Values) > 0 || f.Pattern != ""
}

func (s scope) allowedValues(before, after []string) {
	if len(before) == 0 || len(after) == 0 {
		s.differ(either(len(after) > 0, valuesNarrowed, ruleWidened), "values", set(before), set(after))
		return
	}
	if lost := without(before, after); len(lost) > 0 {
		s.report(valuesNarrowed, "values", "%svalues loses %s", s.path, set(lost))
	}
	if gained := without(after, before); len(gained) > 0 {
		s.report(ruleWidened, "values", "%svalues gains %s", s.path, set(gained))
	}
}

func without(texts, others []string) []string {
	excluded := make(map[string]bool, len(others))
	for _, text := range others {
		excluded[text] = true
	}
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return excluded[text] })
}

var epochNames = map[time.Duration]string{time.Second: "seconds", time.Millisecond: "milliseconds", time.Microsecond: "microseconds"}

func (s scope) fieldStorage(before, after *contract.Field) {
	storedAs := map[bool]string{true: "text"}
	s.differ(storageChanged, "stored_as", storedAs[before.AsText], storedAs[after.AsText])
	s.differ(clockChanged, "epoch", epochNames[before.Epoch], epochNames[after.Epoch])
	s.differ(clockChanged, "zone", zone(before.Zone), zone(after.Zone))

	// When a payload comes or goes, that one change stands for all its fields.
	payloadToggled := (s.old.Source.Payload == "") != (s.new.Source.Payload == "")
	if place(before.Origin) == place(after.Origin) || payloadToggled && slices.Equal(before.Origin.Path, after.Origin.Path) {
		return
	}
	key := "column"
	if _, written := s.new.Positions[s.path+"path"]; written || after.Origin.InPayload {
		key = "path"
	}
	s.report(fieldMoved, key, "fields.%s is read from %s, not %s", after.Name, place(after.Origin), place(before.Origin))
}

// formerName guards history: a rebuild still needs the former name long after
// the last row has used it.
func (s scope) formerName(before, after *contract.Field) {
	was, is := before.RenamedFrom, after.RenamedFrom
	former := func(r *contract.Rename) string {
		if r == nil {
			return ""
		}
		return place(r.Origin)
	}
	if former(was) != former(is) {
		s.differ(either(was != nil, formerNameDropped, formerNameKept), "renamed_from.name", former(was), former(is))
	} else if was != nil {
		s.differ(either(is.Until < was.Until, formerNameDropped, formerNameKept), "renamed_from.until", was.Until.String(), is.Until.String())
	}
}
