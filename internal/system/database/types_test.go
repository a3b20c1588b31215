package database

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"
)

// roundTrip is a value that goes into a column of a type, and what must come back.
type roundTrip struct {
	column  string
	in, out any
}

func same(column string, value any) roundTrip { return roundTrip{column, value, value} }

var moment = time.Date(2024, 3, 1, 10, 0, 0, 250e6, time.UTC)

var commonTypes = []roundTrip{
	same("smallint", int64(-32768)), same("integer", int64(math.MaxInt32)), same("bigint", int64(1<<53-1)),
	{"bigint", int64(math.MaxInt64), "9223372036854775807"}, {"bigint", int64(math.MinInt64), "-9223372036854775808"},
	same("double precision", 0.1), same("double precision", 1e300), same("double precision", 1.0/3),
	same("text", ""), same("text", "é😀 '\\\r\n"), same("varchar(30)", "007"), same("varchar(30)", "2024-03-01 10:00:00"),
	same("date", "2024-02-29"), same("time", "23:59:58"),
}

var sqliteTypes = []roundTrip{
	same("datetime", "2024-03-01 10:00:00"), same("timestamp", "2024-03-01T10:00:00.500+02:00"),
	same("date", "2024-03-01 10:00"), same("datetime", int64(1709287200)), {"datetime", moment, "2024-03-01T10:00:00.250Z"},
	{"boolean", true, int64(1)}, {"decimal(10,2)", "12.50", 12.5}, same("real", math.Inf(1)), same("text", "a\x00b"),
	same("blob", []byte{}), same("blob", []byte{0, 255}), same("json", `{"a": [1]}`),
}

var postgresTypes = []roundTrip{
	same("boolean", true), same("boolean", false), same("real", 0.1), same("double precision", math.Inf(-1)),
	same("numeric(30,2)", "12345678901234567890.50"), {"numeric", uint64(math.MaxUint64), "18446744073709551615"},
	{"timestamp", "2024-03-01 10:00:00", "2024-03-01T10:00:00Z"}, {"timestamp", moment, "2024-03-01T10:00:00.25Z"},
	{"timestamptz", "2024-03-01 15:30:00.000001+05:30", "2024-03-01T10:00:00.000001Z"},
	{"timestamptz", moment, "2024-03-01T10:00:00.25Z"}, {"date", moment, "2024-03-01"},
	same("timestamptz", "infinity"), same("date", "0044-03-15 BC"), same("timestamp", "0044-03-15 12:00:00 BC"),
	same("interval", "1 day 02:00:00"), same("bytea", []byte{}), same("bytea", []byte{0, 255, '\\'}),
	same("jsonb", `{"a": [1]}`), same("uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"), same("integer[]", "{1,NULL,3}"),
	same("bit(3)", "101"), same("inet", "192.0.2.1"), same("int4range", "[1,5)"), {"char(3)", "a", "a  "},
}

var mysqlTypes = []roundTrip{
	{"boolean", true, int64(1)}, same("bit(1)", int64(1)), {"bit(1)", false, int64(0)}, same("bit(16)", int64(0xff01)),
	{"bit(64)", uint64(math.MaxUint64), "18446744073709551615"}, same("bigint unsigned", int64(7)),
	{"bigint unsigned", uint64(math.MaxUint64), "18446744073709551615"}, same("float", 0.5),
	same("decimal(30,2)", "12345678901234567890.50"), same("datetime", "2024-03-01 10:00:00"),
	{"datetime(3)", moment, "2024-03-01 10:00:00.250"}, {"timestamp(6) null", moment, "2024-03-01 10:00:00.250000"},
	{"date", moment, "2024-03-01"}, {"datetime", moment.AddDate(-100, 0, 0).Truncate(time.Second), "1924-03-01 10:00:00"},
	same("time", "-838:59:59"), same("year", int64(2024)), same("enum('a','b')", "b"),
	same("set('a','b')", "a,b"), same("blob", []byte{}), same("varbinary(9)", []byte{0, 255}), same("binary(2)", []byte{1, 0}),
}

func roundTrips(t *testing.T, d dialect) {
	url := d.url
	if d.binary == "blob" && d.server != nil {
		url += "?time_zone=%27%2B00:00%27" // whatever the zone of this machine
	}
	s := open(t, url, 2)
	types, columns := slices.Concat(d.types, commonTypes), "id integer"
	for i, kind := range types {
		columns += fmt.Sprintf(", c%d %s", i, kind.column)
	}
	s.query("create table typed (" + columns + ")")
	for i, kind := range types {
		named := fmt.Sprintf("c%d /* %s */", i, kind.column)
		s.query("insert into typed (id, "+named+") values (?, ?)", int64(i), kind.in)
		// MySQL has one protocol for statements with arguments, and one for those without.
		s.expect([][]any{{kind.out}}, fmt.Sprintf("select %s from typed where id = %d", named, i))
		s.expect([][]any{{kind.out}}, "select "+named+" from typed where "+named+" = ?", kind.out)
		s.expect([][]any{{nil}}, "select "+named+" from typed where id = ? union select null", int64(i-1))
	}
}
