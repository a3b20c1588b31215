package team

import (
	"reflect"
	"testing"
)

func TestPackingKeepsEveryFieldExactly(t *testing.T) {
	type flat struct {
		small int8
		large [2]float64
	}
	type whole struct {
		*flat
		text          string
		none, empty   []string
		flats         []flat
		zero, missing *float64
		named         map[string][]*int
		unset         error
	}
	sent := whole{
		flat: &flat{-1, [2]float64{0.1, 1e300}}, text: "é\x00", empty: []string{}, flats: []flat{{small: 1}, {small: 2}},
		none: nil, missing: nil, unset: nil, zero: new(0.0), named: map[string][]*int{"": {nil, new(7)}, "none": nil},
	}
	var got whole
	var next string
	if rest := Unpack(Pack(nil, &sent, new("next")), &got, &next); !reflect.DeepEqual(got, sent) || next != "next" || len(rest) > 0 {
		t.Errorf("%+v, then %q and %q", got, next, rest)
	}
}
