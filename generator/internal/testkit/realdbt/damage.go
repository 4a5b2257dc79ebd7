package realdbt

import (
	"context"

	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

var _ target.Damageable = (*Target)(nil)

// Damage changes a model's table. It fails where tables cannot delete rows, as
// with plain Parquet on Spark.
func (t *Target) Damage(ctx context.Context, damage target.Damage) error {
	n, err := t.find("", damage.Model)
	if err != nil {
		return err
	}
	for _, sql := range damage.Statements(n.Relation, n.Schema+"."+damage.Model+"__backup") {
		// Postgres refuses to drop a table that a view reads.
		if damage.Kind == target.Drop && t.warehouse.Name == "postgres" {
			sql += " cascade"
		}
		if err := t.Exec(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}
