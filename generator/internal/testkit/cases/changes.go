package cases

import (
	"fmt"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// Changing is a contract that is edited and deployed again while its source runs on.
type Changing struct {
	// Contract is the text that each stage edits.
	Contract string
	// Source is the part of a scenario file that has its columns and rows.
	Source string
	Stages []Stage
}

// Stage is one version of a contract, and the runs that are made with it.
type Stage struct {
	// Edits holds pairs of a text in the contract and its replacement. They do not
	// add up from stage to stage, so a stage with none rolls every change back.
	Edits []string
	// Runs is the list of runs of a scenario file.
	Runs string
}

// Scenario returns the stages as one scenario, and the version that it starts with.
func (k Changing) Scenario(files func(*contract.Contract) map[string]string) (first *scenario.Version, whole *scenario.Scenario, err error) {
	for i, stage := range k.Stages {
		c, err := Edited(k.Contract, stage.Edits...)
		if err != nil {
			return nil, nil, err
		}
		text := fmt.Sprintf("format: 1\ncontract: %s\nruns: %s\n", c.Name, stage.Runs)
		if i == 0 {
			text += k.Source
		}
		s, problems := scenario.Parse("", fmt.Sprintf("stage %d", i+1), []byte(text), []*contract.Contract{c})
		if err := problems.Err(); err != nil {
			return nil, nil, err
		}
		version := &scenario.Version{Name: s.Name, Contract: c, Files: files(c)}
		if i == 0 {
			first, whole = version, s
		} else {
			s.Runs[0].Deploy = version
			whole.Runs = append(whole.Runs, s.Runs...)
		}
	}
	return first, whole, nil
}

// Edited parses a contract after each of some texts in it has been replaced with the next.
func Edited(text string, edits ...string) (*contract.Contract, error) {
	for i := 0; i+1 < len(edits); i += 2 {
		if !strings.Contains(text, edits[i]) {
			return nil, fmt.Errorf("the contract has no %q to replace", edits[i])
		}
		text = strings.Replace(text, edits[i], edits[i+1], 1)
	}
	c, problems := contract.Parse("contract.yml", []byte(text), nil)
	return c, problems.Err()
}
