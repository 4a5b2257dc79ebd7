package generate

// This file plans the columns of the views over the intake.

func (p *plan) arrivalItem() string { return as("_arrived_at", column(p.Time.Arrival).SQL()) }

// RowColumns are a row's fields and its arrival, as users see them.
func (p *plan) RowColumns() []string {
	return append(columnsOf(p.Fields), column(p.Time.Arrival).SQL())
}

// RowItems selects RowColumns from the intake.
func (p *plan) RowItems() []string { return append(columnsOf(p.Fields), p.arrivalItem()) }

func (p *plan) acceptedItems(before string) []string {
	items := append(p.RowItems(), "_arrival_date", "_day", "_checksum")
	for _, f := range p.perFields() {
		owns := p.ownsColumn(f)
		if p.Replaceable {
			owns += " < " + before
		}
		items = append(items, as(owns, f.step("owns").SQL()))
	}
	return items
}

func (p *plan) StagingItems() []string { return p.acceptedItems("date '2159-12-31'") }

func (p *plan) PublishedItems() []string { return p.acceptedItems("_published_before") }

func (p *plan) QuarantineItems() []string {
	items := mapped(p.fields, func(f field) string { return as(f.raw().SQL(), f.typed().SQL()) })
	if p.Source.Payload != "" {
		items = append(items, as("_payload", column(p.Source.Payload).SQL()))
	}
	return append(items, p.arrivalItem(), "_arrival_date", "_reasons")
}
