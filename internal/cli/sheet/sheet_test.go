package sheet

import (
	"bytes"
	"encoding/csv"
	"slices"
	"testing"
)

func TestRowsReadBackWithFormulasDisarmed(t *testing.T) {
	line := AppendRow(nil, ',', "=1+1", " @x", "-5", "-1.5e3\n", "-5+cmd", "a,\"b\"\nc", "", "x;=1")
	got, err := csv.NewReader(bytes.NewReader(line)).Read()
	if want := []string{"'=1+1", "' @x", "-5", "-1.5e3\n", "'-5+cmd", "a,\"b\"\nc", "", "x;=1"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("%q, %v", got, err)
	}
}
