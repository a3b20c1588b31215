package httpd

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestALogThatWasCutOffGoesOnOnANewLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(path, []byte("whole\ncut o"), 0o600); err != nil {
		t.Fatal(err)
	}
	log, err := OpenLogFile(path)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	fmt.Fprintln(log, "next")
	fmt.Fprintln(log, "last")
	if text, _ := os.ReadFile(path); string(text) != "whole\ncut o\nnext\nlast\n" {
		t.Errorf("the log has %q", text)
	}
}
