package generate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// reasonTests maps a reason, such as "range:amount", to the ways to earn it.
// Each way is a list of tests that must all hold.
type reasonTests map[string][][]string

// reasons is the SQL that strings together the reasons that a row earns.
func (p *plan) reasons() (string, error) {
	all := reasonTests{}
	if name := p.Source.Payload; name != "" {
		all["missing:"+name] = [][]string{{"_payload is null"}}
		all["format:"+name] = [][]string{{"_payload is not null", "not _is_object"}}
	}
	for _, f := range p.fields {
		if err := p.addReasons(all, f); err != nil {
			return "", err
		}
	}
	parts := mapped(slices.Sorted(maps.Keys(all)), func(reason string) string {
		tests := all[reason][0]
		if len(all[reason]) > 1 {
			tests = []string{joined(mapped(all[reason], func(way []string) string {
				if len(way) == 1 {
					return way[0]
				}
				// A way stands two levels deeper than most SQL, after an "or".
				if line := bracketed(allOf(way...)); fitsLine("    or " + line) {
					return line
				}
				return bracketed(strings.Join(way, "\nand "))
			}), "or")}
		}
		return whenElse(textLiteral(","+reason).SQL(), "''", tests...)
	})
	return strings.Join(parts, "\n|| "), nil
}

func (p *plan) addReasons(all reasonTests, f field) error {
	var always []string
	if p.dropsFromDelete(f.Field) {
		always = []string{"not _is_delete"}
	}
	ruled := always
	if f.Since != nil {
		ruled = append(slices.Clone(always), "_arrival_date >= "+literal(*f.Since))
	}
	adder := func(guards []string) func(string, ...string) {
		return func(kind string, tests ...string) {
			all[kind+":"+f.Name] = append(all[kind+":"+f.Name], slices.Concat(tests, guards))
		}
	}
	f.addUnreadable(adder(always))
	if f.Field == p.Time.Event {
		for _, test := range p.eventOutOfRange() {
			adder(always)("range", test)
		}
	}
	return f.addRules(adder(ruled))
}

// addUnreadable gives a reason to every raw value that has no typed one.
func (f field) addUnreadable(add func(kind string, tests ...string)) {
	present, failed := f.raw().SQL()+" is not null", f.typed().SQL()+" is null"
	isTime := f.Type == contract.Timestamp || f.Type == contract.Date
	switch {
	case f.Epoch != 0:
		add("type", present, f.step("epoch").SQL()+" is null")
		add("range", f.step("epoch").SQL()+" is not null", failed)
	case isTime && f.isText():
		isString := []string{present}
		if f.Origin.InPayload {
			add("type", present, f.step("kind").SQL()+" != 'string'")
			isString = append(isString, f.rightKind()...)
		}
		if f.Type == contract.Timestamp {
			read := f.step("wall").SQL()
			if f.Zone == nil {
				read += " - " + f.step("offset").SQL()
			}
			add("range", read+" is not null", failed)
			failed = read + " is null"
		}
		add("format", append(isString, failed)...)
	case f.Type == contract.Timestamp:
		add("range", present, failed)
	case f.typedValue() != f.raw().SQL():
		add("type", present, failed)
	}
}

func (f field) addRules(add func(kind string, tests ...string)) error {
	name := f.typed().SQL()
	switch {
	case f.Required && f.Origin.InPayload:
		add("missing", f.raw().SQL()+" is null", "_is_object")
	case f.Required:
		add("missing", f.raw().SQL()+" is null")
	}
	if f.Min != nil {
		add("range", name+" < "+literal(f.Min))
	}
	if f.Max != nil {
		add("range", name+" > "+literal(f.Max))
	}
	if len(f.Values) > 0 {
		add("enum", among(name, mapped(f.Values, literal), true))
	}
	if f.Pattern != "" {
		pattern, err := portablePattern(f.Pattern)
		if err != nil {
			return fmt.Errorf("the pattern of %s: %w", f.Name, err)
		}
		add("format", "not "+call("matches", f.typed().Arg(), jinjaString(pattern)).SQL())
	}
	return nil
}

func (p *plan) eventOutOfRange() []string {
	event, ahead := column(p.Time.Event.Name), p.Time.MaxAhead.Microseconds()
	arrival := call("micros", "'_arrived_at'")
	if p.Time.Event.Type == contract.Date {
		latest := call("from_micros", fmt.Sprintf("%s ~ ' + %d'", arrival.Arg(), ahead))
		return []string{
			event.SQL() + " < " + literal(p.Time.Earliest),
			event.SQL() + " > " + call("local_date", latest.Arg(), "events.zone").SQL(),
		}
	}
	return []string{
		event.SQL() + " < " + literal(p.Time.Earliest.Start(p.Time.Zone)),
		fmt.Sprintf("%s\n- %s > %d", call("micros", event.Arg()).SQL(), arrival.SQL(), ahead),
	}
}
