package cases

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

var dayClocks = regexp.MustCompile(`zone: [\w/]+|day_starts: "[\d:]+"`)

// RandomSelects returns a project in which a random contract has selects by day and by key: on itself, on
// a second contract, on its generated models and on each other. It also returns the text of its files.
func RandomSelects(seed uint64, warehouse string) (*project.Project, string, error) {
	c, text, err := RandomContract(seed)
	if err != nil {
		return nil, text, err
	}
	d := &dice{Rand: rand.New(rand.NewPCG(seed, 5))}
	clocks := regexp.MustCompile(`(?m)^time: .*`).FindString(text)
	files := map[string]string{"d.yml": strings.Join([]string{
		"name: d", "version: 1", "source: " + braces("name: shop, table: others", d.maybe(5, "mutable: true")), "grain: {key: [id]}",
		"time: " + braces(append(dayClocks.FindAllString(clocks, -1), "event: at_time, arrival: loaded_at", d.maybe(3, "safety: 1h"))...),
		"delivery: {keep: latest}", "on_violation: " + braces(d.maybe(3, "hold_above: 30%, min_rows: 4")),
		"fields: [{name: id, type: integer}, {name: at_time, type: timestamp}, {name: line, type: integer, min: 1, max: 4}, {name: paid, type: decimal}]",
	}, "\n")}
	models := ""
	add := func(name, sql string, keys ...string) {
		files[name+".sql"], models = sql, models+"  - "+braces(append([]string{"name: " + name, "kind: sql", "file: " + name + ".sql"}, keys...)...)+"\n"
	}
	own := c.Models[d.IntN(len(c.Models))]
	switch {
	case own.Kind != contract.Batch && d.IntN(3) == 0:
		d.selectOnModel(own, add)
	case d.IntN(2) == 0:
		d.selectsByKey(c, add)
	default:
		d.selectsByDay(c, add)
	}
	files["c.yml"] = strings.Replace(text, "models:\n", "models:\n"+models, 1)

	text = ""
	for _, name := range slices.Sorted(maps.Keys(files)) {
		text += "--- " + name + "\n" + files[name] + "\n"
	}
	p, err := Project(warehouse, files)
	return p, text, err
}

type addSelect func(name, sql string, keys ...string)

// totalsOf sums what a select can see of the contract, so that a change to any of it shows.
func totalsOf(c *contract.Contract) string {
	totals := "count(*) as n, sum(c.amount) as total, max(c.op) as last_op"
	if c.Lookups != nil {
		totals += ", min(c.brand) as first_brand, count(c.region) as regions"
	}
	return totals + when(c.Field("amount").Per != nil, ", count(case when c._owns_amount then 1 end) as owners")
}

func (d *dice) selectsByDay(c *contract.Contract, add addSelect) {
	switch before, after := d.IntN(3), d.IntN(4); d.IntN(4) {
	case 0:
		add("lower", "select c._day as event_date, c.part_no, "+totalsOf(c)+" from c group by 1, 2", d.revisions())
	case 1:
		add("lower", fmt.Sprintf("select c._day as event_date, c.part_no, %s, sum(d.paid) as paid from c left join d on c.part_no = d.line and d._day - c._day between -%d and %d group by 1, 2",
			totalsOf(c), before, after), fmt.Sprintf("inputs: [c, {contract: d, days_before: %d, days_after: %d}]", before, after))
	case 2:
		add("lower", "select c._day as event_date, c.part_no, "+totalsOf(c)+", cast(sum(count(*)) over (order by c._day) as bigint) as so_far from c group by 1, 2",
			d.maybe(2, "inputs: [{contract: c, days_before: all}]"))
	default:
		add("lower", "select _calendar._day as event_date, c.part_no, "+totalsOf(c)+" from _calendar left join c on c._day = _calendar._day where _calendar._day > date '2026-04-20' group by 1, 2",
			"fill: true", d.maybe(2, "inputs: [{contract: c, days_before: 0}]"))
	}
	switch d.IntN(3) {
	case 0:
		add("upper", "select _day as event_date, sum(n) as n, sum(total) as total from lower group by 1", "inputs: [{model: lower}]", d.revisions())
	case 1:
		add("upper", "select part_no, sum(n) as n, sum(total) as total from lower group by 1", "key: [part_no], inputs: [{model: lower}]")
	}
}

func (d *dice) selectsByKey(c *contract.Contract, add addSelect) {
	key := d.any("part_no", "kind", "id", "kind, part_no", "basket", when(c.Computed != nil, "label"), when(c.Lookups != nil, "brand"))
	if key == "" || d.IntN(4) == 0 {
		add("lower", "select c.part_no, max(c._day) as last_day, "+totalsOf(c)+", (select sum(paid) from d where d.line is not distinct from c.part_no) as paid from c group by 1",
			"key: [part_no], inputs: [c, {contract: d, key: [line]}]")
	} else {
		add("lower", "select "+key+", "+d.any("max(c._day)", "c._day")+" as last_day, "+totalsOf(c)+" from c group by all"+d.maybe(3, " having count(*) != 2"), "key: ["+key+"]")
	}
	switch d.IntN(3) {
	case 0:
		add("upper", "select _day as event_date, sum(n) as n, sum(total) as total from lower group by 1", "inputs: [{model: lower, day: last_day}]", d.revisions())
	case 1:
		add("upper", "select n, count(*) as key_count, sum(total) as total from lower group by 1", "key: [n], inputs: [{model: lower}]")
	}
}

func (d *dice) selectOnModel(m *contract.Model, add addSelect) {
	all := "select * exclude (_day) from " + m.Name
	if (slices.Contains(contract.FieldNames(m.By), "kind") || !m.HasMeasures()) && d.IntN(2) == 0 {
		add("upper", all, "key: [kind], inputs: [{model: "+m.Name+"}]")
	} else {
		add("upper", all, "inputs: ["+braces("model: "+m.Name, d.maybe(2, "days_before: 0", "days_after: 1"))+"]")
	}
}
