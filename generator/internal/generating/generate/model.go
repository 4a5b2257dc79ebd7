package generate

import (
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// mart is one of the contract's models as the templates see it.
type mart struct {
	*contract.Model
	Measures []measure
	Contract *plan
}

func (p *plan) Marts() []mart {
	return mapped(p.Models, func(model *contract.Model) mart {
		m := mart{Model: model, Contract: p}
		for i, own := range model.Measures {
			m.Measures = append(m.Measures, measure{own, handleOf(own.Name, i)})
		}
		return m
	})
}

func (m mart) Definition() string { return m.Contract.ModelFingerprint(m.Model) }

func (m mart) HasPartials() bool { return m.Contract.HasPartials(m.Model) }

// reading is a model with the Jinja expression that picks the rows of one run.
type reading struct {
	Model mart
	Rows  string
}

func (m mart) Reading(rows string) reading { return reading{m, rows} }

// OwnedFields lists the `per` fields that the model's measures use.
func (m mart) OwnedFields() []*contract.Field {
	return slices.DeleteFunc(slices.Clone(m.Contract.Contract.Fields), func(f *contract.Field) bool {
		return len(f.Per) == 0 || !slices.ContainsFunc(m.Measures, func(measure measure) bool { return measure.Field == f })
	})
}

func (m mart) template() string {
	if m.HasMeasures() {
		return "models/totals.sql"
	}
	return "models/" + string(m.Kind) + ".sql"
}
