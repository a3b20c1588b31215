// Command summary condenses `go test -json`: the whole output of what failed, a line for each skipped
// test, and the counts. Plain `go test` does not say what it skipped.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"
)

type event struct {
	Action, Package, Test, Output string
}

func main() {
	started := time.Now()
	counts := map[string]int{}
	output := map[[2]string][]string{}
	for decoder := json.NewDecoder(os.Stdin); decoder.More(); {
		var e event
		if err := decoder.Decode(&e); err != nil {
			fmt.Fprintln(os.Stderr, "summary:", err)
			os.Exit(1)
		}
		key := [2]string{e.Package, e.Test}
		lines := output[key]
		switch {
		case e.Action == "build-output":
			fmt.Print(e.Output)
		case e.Action == "output":
			output[key] = append(lines, e.Output)
		case e.Action == "fail" && e.Test == "":
			// A panic or a time-out leaves tests that never ended.
			for other, lines := range output {
				if other[0] == e.Package {
					fmt.Print(strings.Join(lines, ""))
				}
			}
		case e.Test != "" && (e.Action == "pass" || e.Action == "fail" || e.Action == "skip"):
			counts[e.Action]++
			delete(output, key)
			if e.Action == "fail" {
				fmt.Print(strings.Join(lines, ""))
			} else if e.Action == "skip" && len(lines) > 1 {
				// The reason is the last thing said, before the line that reports the skip.
				said := strings.TrimSpace(strings.Join(lines[:len(lines)-1], ""))
				fmt.Printf("SKIP: %s: %s\n", e.Test, strings.TrimSpace(said[strings.LastIndexByte(said, '\n')+1:]))
			}
		}
	}
	fmt.Printf("go: %d passed, %d failed, %d skipped, in %.0f s\n",
		counts["pass"], counts["fail"], counts["skip"], time.Since(started).Seconds())
}
