package suite

import (
	"fmt"
	"math"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

func exactChecks() []check {
	return []check{
		{"tidemark_exact_integer('v')", "integer", readAs(contract.Integer)},
		{"tidemark_exact_decimal('v')", "decimal", readAs(contract.Decimal)},
	}
}

func decimalProbe() probe {
	p := probe{name: "decimals", columns: []target.Column{column("v", "decimal")}, checks: exactChecks()}
	for _, text := range []string{
		"0", "1.5", "-2", "0.000000001", "0.0000000001", "3.000000000001", "999999999999999999.999999999", "1000000000000000000",
		"9223372036854775807", "9223372036854775807.5", "9223372036854775808", "-9223372036854775808", "99999999999999999999999999",
	} {
		p.rows = append(p.rows, target.Row{decimal.RequireFromString(text)})
	}
	return p
}

func floatProbe() probe {
	return probe{
		name: "floats", columns: []target.Column{column("v", "float")},
		rows:   rowsOf(0, 1.5, -2, 0.1, 1e-10, 123456.789, 1<<53, 1<<63, 1e300, math.NaN(), math.Inf(1), math.Inf(-1)),
		checks: append(exactChecks(), check{"tidemark_exact_float('v')", "float", readAs(contract.Float)}),
	}
}

func averageProbe() probe {
	p := probe{name: "averages", columns: []target.Column{column("total", "decimal"), column("n", "integer")}}
	for _, pair := range []struct {
		total string
		count int64
	}{
		{"0", 1}, {"1", 3}, {"2", 3}, {"-2", 3}, {"0.000000001", 2}, {"-0.000000001", 2}, {"0.000000001", 3},
		{"18446744073709551613", 2}, {"-27670116110564327423", 3}, {"1999999999999999999.999999997", 2},
		{"1", 2000000001}, {"9999999999999999999999999", 9999999967},
	} {
		p.rows = append(p.rows, target.Row{decimal.RequireFromString(pair.total), pair.count})
	}
	p.checks = []check{{"tidemark_average(tidemark_cast('total', 'decimal'), 'n')", "decimal", func(row target.Row) any {
		return row[0].(decimal.Decimal).DivRound(decimal.NewFromInt(row[1].(int64)), typed.Scale)
	}}}
	return p
}

// timeProbe holds each time as an instant (v), with no zone, in microseconds and as its date.
func timeProbe() probe {
	p := probe{name: "times", columns: []target.Column{
		column("v", "timestamp"), column("naive", "datetime"), column("micros", "integer"), column("d", "date"),
	}}
	for _, text := range []string{
		"0001-01-02 00:00:00", "1969-12-31 23:59:59.999999", "1970-01-01 00:00:00", "9999-12-30 23:59:59.999999",
		"2026-04-30 14:59:59.999999", "2026-04-30 15:00:00", // midnight in Tokyo
		"2026-03-08 01:59:59", "2026-03-08 02:30:00", "2026-03-08 03:00:00", // New York skips an hour
		"2026-11-01 00:59:59", "2026-11-01 01:30:00", "2026-11-01 02:00:00", "2026-11-02 04:30:00", // and repeats one
		"2026-04-05 01:45:00", "2026-10-04 02:15:00", // Lord Howe moves by half an hour
		"2026-09-27 03:00:00", "2026-04-04 13:30:00", "2026-04-04 14:30:00", // the session's own changes
	} {
		at, _ := time.Parse("2006-01-02 15:04:05.999999", text)
		p.rows = append(p.rows, target.Row{at, at, at.UnixMicro(), contract.DayOf(at).UTC()})
	}
	of := func(f func(time.Time) any) func(target.Row) any {
		return func(row target.Row) any { return f(row[0].(time.Time)) }
	}
	same := of(func(at time.Time) any { return at })
	fromMidnight := of(func(at time.Time) any { return !at.Before(time.Date(2026, 4, 30, 15, 0, 0, 0, time.UTC)) })
	for _, name := range []string{"v", "naive"} {
		p.checks = append(p.checks,
			check{"tidemark_instant('" + name + "')", "timestamp", same},
			check{"tidemark_column_micros('" + name + "')", "integer", of(func(at time.Time) any { return at.UnixMicro() })},
			check{"'(" + name + " >= ' ~ tidemark_bound('2026-04-30 15:00:00.000000', " +
				"tidemark_type_of({'types': tidemark_column_types(source('probes', 'times'))}, '" + name + "') == 'datetime') ~ ')'", "boolean", fromMidnight},
		)
	}
	p.checks = append(p.checks,
		check{"'(v >= ' ~ tidemark_timestamp('2026-04-30 15:00:00.000000') ~ ')'", "boolean", fromMidnight},
		check{"tidemark_from_micros('micros')", "timestamp", same},
		check{"tidemark_day_number('d')", "integer", of(func(at time.Time) any { return int64(contract.DayOf(at)) })},
		check{"tidemark_date_text('d')", "string", of(func(at time.Time) any { return at.Format(time.DateOnly) })},
	)
	for _, name := range []string{"UTC", "Asia/Tokyo", "America/New_York", "Australia/Lord_Howe"} {
		zone, _ := time.LoadLocation(name)
		p.checks = append(p.checks,
			check{fmt.Sprintf("tidemark_local_date('v', '%s')", name), "date", of(func(at time.Time) any {
				return contract.DayOf(at.In(zone)).UTC()
			})},
			check{fmt.Sprintf("tidemark_from_local('micros', '%s')", name), "timestamp", of(func(at time.Time) any {
				if value, fault := typed.ReadValue(&contract.Field{Type: contract.Timestamp, Zone: zone}, at); fault == "" {
					return value
				}
				return nil
			})},
		)
	}
	return p
}

func memberProbe() probe {
	inner := target.Column{Name: "Order", Type: "struct", Members: []target.Column{column("total", "integer"), column("select", "string")}}
	return probe{
		name:    "members",
		columns: []target.Column{{Name: "v", Type: "struct", Members: []target.Column{inner}}, column("from", "string"), column("Mixed", "json")},
		rows:    []target.Row{{target.Row{target.Row{int64(7), "x"}}, "y", `{"a":[1]}`}},
		checks: []check{
			{"tidemark_exact_integer(tidemark_member('v', ['Order', 'total'], 'integer'))", "integer", func(target.Row) any { return int64(7) }},
			{"tidemark_member('v', ['Order', 'select'], 'string')", "string", func(target.Row) any { return "x" }},
			{"tidemark_quote('from')", "string", func(target.Row) any { return "y" }},
			{"tidemark_json_as_text(tidemark_quote('Mixed'))", "json", func(target.Row) any { return `{"a":[1]}` }},
		},
	}
}
