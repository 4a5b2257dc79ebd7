package odcs

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/draft"
)

var (
	errNone = errors.New("nothing has this role")

	dbtName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
)

func (i *importer) columns() []*draft.Column {
	columns := make([]*draft.Column, len(i.fields))
	for at, f := range i.fields {
		columns[at] = &f.Column
	}
	return columns
}

// clocks settles the arrival column, which is not a field.
func (i *importer) clocks() {
	if found := draft.LikelyArrival(i.columns()); found != nil && !i.exported && i.choices.Arrival == "" && found.Name != i.choices.Event && !i.Has("time.arrival") {
		i.Set("time.arrival", i.Guess(draft.Text(found.Path[0]), "it must say when a row was loaded, not when it was sent"))
	}
	i.SetClocks(i.choices)
	arrival := i.Value("time.arrival")
	i.fields = slices.DeleteFunc(i.fields, func(f *field) bool {
		return !i.exported && len(f.Path) == 1 && strings.EqualFold(f.Path[0], arrival)
	})
	if !i.exported {
		draft.NameApart(i.columns(), arrival)
	}
}

func (i *importer) key() error {
	var names []string
	for _, name := range i.choices.Key {
		column, err := draft.Chosen(i.columns(), "--key", name, i.element.Pos)
		if err != nil {
			return err
		}
		names = append(names, column.Name)
	}
	var marked []*field
	for _, f := range i.fields {
		if i.isTrue(get(f.property, "primaryKey")) {
			marked = append(marked, f)
		}
		i.take(get(f.property, "primaryKeyPosition"))
	}
	position := func(f *field) int {
		if n, err := strconv.Atoi(i.String(get(f.property, "primaryKeyPosition"))); err == nil && n >= 0 {
			return n
		}
		return math.MaxInt
	}
	slices.SortStableFunc(marked, func(a, b *field) int { return cmp.Compare(position(a), position(b)) })
	for _, f := range marked {
		if i.choices.Key == nil {
			names = append(names, f.Name)
		} else if !slices.Contains(names, f.Name) {
			i.refuse(get(f.property, "primaryKey"), "--key names other fields")
		}
	}
	if names == nil {
		return errNone
	}
	i.Set("grain.key", draft.Texts(names))
	for _, f := range i.fields {
		f.isKey = slices.Contains(names, f.Name)
	}
	return nil
}

func (i *importer) event() error {
	if i.choices.Event != "" {
		column, err := draft.Chosen(i.columns(), "--event", i.choices.Event, i.element.Pos)
		if err == nil {
			i.Set("time.event", draft.Text(column.Name))
		}
		return err
	}
	if i.Root.Get("time", "event") != nil {
		return nil
	}
	column := draft.LikelyEvent(i.columns())
	if column == nil {
		return errNone
	}
	i.Set("time.event", i.Guess(draft.Text(column.Name), "when it happened; it gives a row its day"))
	return nil
}

// unique carries over one set of fields that must not repeat, which is all that
// a contract can have.
func (i *importer) unique() {
	offer := func(says, fields *node) {
		if i.Root.Get("grain", "unique") != nil {
			i.refuse(says, "a contract has one grain.unique, and an earlier rule took it")
			return
		}
		i.take(says)
		i.Set("grain.unique", fields)
	}
	for _, rule := range i.maps(get(i.element, "quality")) {
		var names []string
		listed := i.List(get(rule, "arguments", "properties"))
		for _, name := range listed {
			if column := draft.Find(i.columns(), name.Text); column != nil {
				names = append(names, column.Name)
			}
		}
		if names != nil && len(names) == len(listed) && i.isStrict(rule, "duplicateValues") {
			offer(rule, draft.Texts(names))
		}
	}
	for _, f := range i.fields {
		says := get(f.property, "unique")
		if !i.Bool(says) {
			says = i.strictRule(f.property, "duplicateValues", "duplicateCount")
		}
		switch key := i.Root.Get("grain", "key"); {
		case says == nil:
		case f.isKey && len(key.Items) == 1:
			i.take(says)
		case f.Type == contract.Float || f.Type == contract.JSON:
			i.refuse(says, "floats and JSON cannot be compared exactly")
		default:
			offer(says, draft.Texts([]string{f.Name}))
		}
	}
}

// strictRule returns an element's first quality rule that isStrict.
func (d *document) strictRule(element *node, metrics ...string) *node {
	for _, rule := range d.maps(get(element, "quality")) {
		if d.isStrict(rule, metrics...) {
			return rule
		}
	}
	return nil
}

// isStrict reports whether a quality rule has one of the metrics, and allows no
// offending row. A contract has no rule that tolerates a few.
func (d *document) isStrict(rule *node, metrics ...string) bool {
	if !slices.Contains(metrics, d.String(cmp.Or(get(rule, "metric"), get(rule, "rule")))) {
		return false
	}
	for _, entry := range rule.Entries {
		limit, err := strconv.ParseFloat(entry.Value.Text, 64)
		switch operator := entry.Key.Text; {
		case !strings.HasPrefix(operator, "must"):
		case err == nil && limit == 0 && (operator == "mustBe" || operator == "mustBeLessOrEqualTo"):
		case limit == 1 && operator == "mustBeLessThan" && d.String(get(rule, "unit")) != "percent":
		default:
			d.refuse(rule, "it tolerates some offending rows, and a contract's rules hold for each row; see on_violation.hold_above")
			return false
		}
	}
	return true
}
