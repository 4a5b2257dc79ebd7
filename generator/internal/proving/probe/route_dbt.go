package probe

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/tidemark-dev/tidemark/generator/internal/running/translated"
)

// dbtRoute runs the model through the user's installed dbt, as a warehouse's SQL.
func dbtRoute(warehouse string) func(context.Context, Options) (*route, error) {
	return func(ctx context.Context, o Options) (*route, error) {
		dir, err := filepath.Abs(o.Project.Dir)
		if err != nil {
			return nil, err
		}
		parsed, err := translated.Start(ctx, dir, warehouse, o.Vars)
		if err != nil {
			return nil, unrunnable{err}
		}
		r := &route{engine: "dbt", warehouse: warehouse, close: parsed.Close}
		r.open = func(ctx context.Context) (database, error) { return parsed.Open(ctx) }
		var models []string
		byID := map[string]*node{}
		for _, found := range parsed.Nodes {
			n := &node{
				kind: found.Kind, source: found.Source, name: found.Name, path: found.Path, table: found.Table,
				incremental: found.Materialized == "incremental", columnTypes: found.ColumnTypes,
			}
			if relative, err := filepath.Rel(dir, found.Path); err == nil && filepath.IsLocal(relative) {
				n.path = filepath.ToSlash(relative)
			}
			for _, id := range found.Parents {
				if parent := byID[id]; parent != nil {
					n.parents = append(n.parents, parent)
				}
			}
			if byID[found.ID] = n; n.kind == "model" {
				if models = append(models, n.name); n.name == o.Model {
					r.model = n
				}
			}
		}
		if r.model == nil {
			return nil, errors.Join(noSuchModel(o.Model, models), parsed.Close())
		}
		return r, nil
	}
}
