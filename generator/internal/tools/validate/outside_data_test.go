//go:build engines

package validate

import (
	"path/filepath"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

// The figures are those published with the file.
func TestCountsOfOutsideData(t *testing.T) {
	path := filepath.Join(replay.OutsideData(t), "changes.csv")
	c := parse(t, `{name: c, version: 1, source: {ref: s}, grain: {key: change_id},
time: {event: authored_at, arrival: committed_at, zone: America/New_York},
fields: [{name: change_id, type: string}, {name: authored_at, type: timestamp}, {name: area, type: string}, {name: message_lines, type: integer}]}`)
	if got := run(t, c, open(t, c, path), Options{}).Counts; got != (Counts{4264, 4157, 0, 107}) {
		t.Errorf("got %+v", got)
	}
}
