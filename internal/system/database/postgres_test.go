package database

import (
	"net/url"
	"testing"
	"time"
)

// hasOddSettings takes a database in New York that rounds floats and escapes bytes.
func hasOddSettings(t *testing.T, server string) {
	s := open(t, server, 2)
	s.query("create table odd (at timestamp default now(), day date, zoned timestamptz)")
	s.query("insert into odd default values")
	text := s.query("select at from odd")[0][0].(string)
	if at, err := time.Parse(time.RFC3339, text); err != nil || time.Since(at).Abs() > 10*time.Minute {
		t.Errorf("now() came back as %s, %v", text, err)
	}
	s.expect([][]any{{text}}, "select at from odd where at = ? and at > ?", text, time.Now().Add(-time.Hour))
	midnight := time.Date(2024, 7, 1, 0, 0, 0, 0, time.UTC)
	s.expect([][]any{{"2024-06-30T20:00:00-04:00", "2024-07-01", "2024-07-01T00:00:00Z"}},
		"insert into odd values (?, ?, ?) returning *", midnight, midnight, midnight)
	s.expect([][]any{{true}}, "select '2024-03-10 02:30'::timestamp = ?", s.query("select '2024-03-10 02:30'::timestamp")[0][0])
	s.expect([][]any{{0.30000000000000004, "{0.30000000000000004}", []byte{0, 255}}},
		"select 0.1::float8 + 0.2, array[0.1::float8 + 0.2], ?::bytea", []byte{0, 255})
	s.refuse("division by zero", "select 1 / 0")
	s.query("vacuum odd")
}

func knowsZones(t *testing.T, server string) {
	for _, zone := range []string{"UTC", "Asia/Kolkata", "UTC+3", "+05:30", "5.5", "<-03>+03", "CET-1CEST,M3.5.0,M10.5.0/3"} {
		s := open(t, server+"&timezone="+url.QueryEscape(zone), 1)
		summer := time.Date(2024, 7, 1, 0, 0, 0, 0, time.UTC)
		row := s.query("select ?::timestamp::timestamptz, '2024-07-01 00:00Z'::timestamptz::timestamp", summer)[0]
		for _, value := range row {
			if got, err := time.Parse(time.RFC3339, value.(string)); err != nil || !got.Equal(summer) {
				t.Errorf("%s: got %v", zone, row)
			}
		}
	}
}

func takesArrays(t *testing.T, server string) {
	s := open(t, server, 1)
	s.expect([][]any{{int64(2)}}, "select count(*) from generate_series(1, 5) n where n = any(?)", []any{int64(2), int64(4), int64(9)})
	s.expect([][]any{{int64(0)}}, "select count(*) from generate_series(1, 5) n where n = any(?)", []any{})
	s.expect([][]any{{"{{1,NULL},{3,4}}"}}, "select ?::int[]", []any{[]any{int64(1), nil}, []any{int64(3), int64(4)}})
	for kind, elements := range map[string][]any{
		"text": {"", "NULL", nil, `a"b\`, "{x,y}", " é "}, "bytea": {[]byte{0, '\\', 255}}, "bool": {true, false}, "float8": {0.1, 1e300},
	} {
		var want [][]any
		for _, element := range elements {
			want = append(want, []any{element})
		}
		s.expect(want, "select unnest(?::"+kind+"[])", elements)
	}
	s.refuse("JSON.stringify", "select ?::jsonb", []any{})
	s.refuse("expects text", "select ?", []any{"a"})
}
