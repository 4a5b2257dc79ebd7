//go:build cgo

package embedded

import (
	"context"

	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

var (
	_ target.Damageable    = (*runner)(nil)
	_ target.Interruptible = (*runner)(nil)
)

func (r *runner) Damage(ctx context.Context, damage target.Damage) error {
	for _, sql := range damage.Statements(r.graph.Ref(damage.Model).String(), Quoted(damage.Model+"__backup")) {
		if _, err := r.Query(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) RunInterrupted(ctx context.Context, invocation target.Invocation, model string, meanwhile func() error) (target.Result, error) {
	var meanwhileErr error
	r.afterCompile = func(compiled string) {
		if compiled == model {
			// The second run parses the project with its own vars and invocation id.
			graph := r.graph
			r.afterCompile = nil
			meanwhileErr = meanwhile()
			r.graph = graph
		}
	}
	result, err := r.Run(ctx, invocation)
	if r.afterCompile = nil; err == nil {
		err = meanwhileErr
	}
	return result, err
}
