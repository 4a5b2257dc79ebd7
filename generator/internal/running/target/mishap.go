package target

import (
	"context"
	"fmt"
)

// Damageable is a Target whose tables can be changed between runs, as an
// operator's mistake or an expiring partition would change them.
type Damageable interface {
	Target
	Damage(ctx context.Context, damage Damage) error
}

// Interruptible is a Target that can let a second run overtake a first.
type Interruptible interface {
	Target
	// RunInterrupted is Run, but calls meanwhile after the model has been compiled
	// and before it is executed. It makes no call if the run does not get that far.
	RunInterrupted(ctx context.Context, invocation Invocation, model string, meanwhile func() error) (Result, error)
}

// DamageKind says what happens to a table. Scenario files use the same words.
type DamageKind string

// The kinds of damage.
const (
	Lose        DamageKind = "lose"         // the rows of some dates are deleted
	LoseState   DamageKind = "lose_state"   // the state row is deleted
	Drop        DamageKind = "drop"         // the table is dropped
	BackUp      DamageKind = "back_up"      // the table is copied, and stays as it is
	Restore     DamageKind = "restore"      // the last copy takes its place
	Redefine    DamageKind = "redefine"     // it claims to come from another definition of the contract
	Rekey       DamageKind = "rekey"        // an intake claims to have been built with another key
	NewerFormat DamageKind = "newer_format" // its state claims to come from a later release
)

// Damage is one change to a model's table.
type Damage struct {
	Kind  DamageKind
	Model string
	// DayColumn is set for a table of days, and empty for one of arrival dates.
	DayColumn string
	// From and To are the first and last date to lose, as YYYY-MM-DD.
	From, To string
}

// Statements returns the damage as SQL that any warehouse with a delete
// statement accepts. Both arguments are full names of tables.
func (d Damage) Statements(table, backup string) []string {
	switch d.Kind {
	case Lose:
		column := d.DayColumn
		if column == "" {
			column = "_arrival_date"
		}
		return []string{fmt.Sprintf("delete from %s where %s between date '%s' and date '%s'", table, column, d.From, d.To)}
	case LoseState:
		return []string{"delete from " + table + " where _state is not null"}
	case Drop:
		return []string{"drop table if exists " + table}
	case BackUp:
		return []string{"drop table if exists " + backup, "create table " + backup + " as select * from " + table}
	case Restore:
		// The table itself is kept where possible, and with it its partitions and views.
		return []string{
			"create table if not exists " + table + " as select * from " + backup,
			"delete from " + table + " where true",
			"insert into " + table + " select * from " + backup,
		}
	case Redefine:
		if d.DayColumn != "" {
			return []string{"update " + table + " set _version = substr(_version, 1, 11) || '00000000' || substr(_version, 20) where _version is not null"}
		}
		return []string{"update " + table + " set _definition = '00000000' where _state is not null"}
	case Rekey:
		return []string{"update " + table + ` set _definition = '00000000', _state = replace(_state, '"meaning": "', '"meaning": "0') where _state is not null`}
	case NewerFormat:
		return []string{"update " + table + ` set _state = replace(_state, '"format": ', '"format": 99') where _state is not null`}
	}
	return nil
}
