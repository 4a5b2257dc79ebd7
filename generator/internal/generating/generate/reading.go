package generate

import (
	"fmt"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// This file plans the steps from the source's rows to judged_rows.

func seconds(duration time.Duration) int64 { return int64(duration / time.Second) }

// secondsUp never makes a margin narrower than the contract asks.
func secondsUp(duration time.Duration) int64 { return seconds(duration + time.Second - 1) }

func relationCall(ref, source, table string) string {
	if ref != "" {
		return "ref(" + jinjaString(ref) + ")"
	}
	return "source(" + jinjaString(source) + ", " + jinjaString(table) + ")"
}

func (p *plan) SourceArguments() []string {
	arguments := []string{
		relationCall(p.Source.Ref, p.Source.Name, p.Source.Table),
		"arrival=" + sourceColumn(p.Time.Arrival).Arg(),
		"zone=" + jinjaString(p.Time.Zone.String()),
		fmt.Sprint("max_offset=", seconds(offsetsOf(p.Time.Zone).most)),
	}
	if partition := p.Source.Partition; partition != nil {
		arguments = append(arguments,
			"partition="+sourceColumn(partition.Column).Arg(),
			"partition_type="+jinjaString(string(partition.Type)),
			fmt.Sprint("partition_within=", secondsUp(partition.Within)))
	}
	return arguments
}

// sourceColumn leaves BigQuery's pseudo-columns as they are always written.
func sourceColumn(name string) term {
	if name == "_PARTITIONTIME" || name == "_PARTITIONDATE" {
		return plain(name)
	}
	return column(name)
}

func (p *plan) ReadArguments() []string {
	arguments := []string{"events", "definition=" + jinjaString(p.Definition), fmt.Sprint("safety=", secondsUp(p.Time.Safety))}
	if p.Source.Retention > 0 {
		arguments = append(arguments, fmt.Sprint("retention=", seconds(p.Source.Retention)))
	}
	if p.Time.Recheck > 0 {
		arguments = append(arguments, fmt.Sprint("recheck=", p.Time.Recheck), "checksum=checksum")
	}
	if p.OnViolation.KeepFor > 0 {
		arguments = append(arguments, fmt.Sprint("keep_for=", p.OnViolation.KeepFor))
	}
	if p.Source.Mutable {
		arguments = append(arguments, "mutable=true")
	}
	if p.Source.Ref != "" {
		arguments = append(arguments, "lags=true")
	}
	return arguments
}

func (p *plan) payload() term {
	if p.Source.PayloadIsJSON {
		return call("json_as_text", column(p.Source.Payload).Arg())
	}
	return cast(column(p.Source.Payload), "string")
}

func (p *plan) PayloadText() string { return p.payload().Arg() }

// ChecksumInputs are raw values, so that comparing with the source parses nothing.
func (p *plan) ChecksumInputs() []string {
	inputs := []string{"tidemark_column_micros(events.arrival)"}
	if p.Source.Payload != "" {
		inputs = append(inputs, p.payload().Arg())
	}
	for _, f := range p.fields {
		for _, origin := range f.origins() {
			if !origin.InPayload {
				inputs = append(inputs, f.checksumInput(origin).Arg())
			}
		}
	}
	return inputs
}

func (p *plan) SourceItems() []string {
	var items []string
	for _, f := range p.fields {
		if !f.Origin.InPayload {
			items = append(items, f.rawItem("{{ events.arrival_date }}"))
		}
	}
	return items
}

// step is a CTE that adds columns to the one before it.
type step struct {
	Name, From string
	Items      []string
}

func (p *plan) ReadingSteps() []step {
	var payload, clocks, typed, marked []string
	if p.Source.Payload != "" {
		payload = []string{as(applied("coalesce", call("json_kind", "'_document'", "[]").SQL()+" = 'object'", "false"), "_is_object")}
	}
	for _, f := range p.fields {
		if f.Origin.InPayload {
			payload = append(payload, f.rawItem("_arrival_date"), f.kindItem())
		}
		clocks = append(clocks, f.clockItems()...)
		typed = append(typed, as(f.typedValue(), f.typed().SQL()))
	}
	if len(p.Delivery.DeleteWhen) > 0 {
		marked = []string{as(applied("coalesce", allOf(clauses(p.Delivery.DeleteWhen)...), "false"), "_is_delete")}
	}

	var steps []step
	from := "source_rows"
	for _, s := range []step{
		{Name: "payload_rows", Items: payload}, {Name: "clock_rows", Items: clocks},
		{Name: "typed_rows", Items: typed}, {Name: "marked_rows", Items: marked},
	} {
		if len(s.Items) > 0 {
			s.From, from = from, s.Name
			steps = append(steps, s)
		}
	}
	return steps
}

func (p *plan) LastReadingStep() string {
	steps := p.ReadingSteps()
	return steps[len(steps)-1].Name
}

// judged is a column of judged_rows.
type judged struct {
	name, value string
	isRaw       bool
}

const (
	isValid       = "_reasons is null"
	isQuarantined = "_reasons is not null"
)

func (p *plan) judged() []judged {
	columns := []judged{}
	add := func(name, value string) { columns = append(columns, judged{name: name, value: value}) }
	for _, name := range []string{"_arrival_date", "_arrived_at", "_checksum", "_reasons"} {
		add(name, name)
	}

	isRow := []string{isValid}
	if len(p.Delivery.DeleteWhen) > 0 {
		isRow = append(isRow, "not _is_delete")
		add("_is_delete", allOf(isValid, "_is_delete"))
	}
	eventDay := column(p.Time.Event.Name)
	if p.Time.Event.Type == contract.Timestamp {
		eventDay = call("local_date", eventDay.Arg(), "events.zone")
	}
	add("_day", when(eventDay.SQL(), isRow...))
	for _, f := range p.fields {
		name := f.typed().SQL()
		switch {
		case p.Source.Mutable && slices.Contains(p.Grain.Key, f.Field):
			add(name, name) // even a quarantined version replaces the older ones
		case p.dropsFromDelete(f.Field):
			add(name, when(name, isRow...))
		default:
			add(name, when(name, isValid))
		}
	}
	if amount := p.OnViolation.HoldAmount; amount != nil {
		add("_amount", p.field(amount.Field).weight())
	}

	addRaw := func(name string, masked bool) {
		value := when(name, isQuarantined)
		if masked {
			value = when("'***'", isQuarantined, name+" is not null")
		}
		columns = append(columns, judged{name: name, value: value, isRaw: true})
	}
	for _, f := range p.fields {
		addRaw(f.raw().SQL(), f.Sensitive)
	}
	if p.Source.Payload != "" {
		addRaw("_payload", slices.ContainsFunc(p.Fields, func(f *contract.Field) bool { return f.Sensitive }))
	}
	return columns
}

func (p *plan) JudgedItems() []string {
	return columnsFirst(mapped(p.judged(), func(c judged) string { return as(c.value, c.name) }))
}

func (p *plan) JudgedColumns() []string {
	return mapped(p.judged(), func(c judged) string { return c.name })
}
