package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

func init() { register("npm", npmSuite) }

// npmSuite sets the packed package against fast-check's scheduler, on the bugs of asyncSuite.
func npmSuite(r *report) error {
	if err := errors.Join(inBugs(inRepo("build.sh"), "npm").Run(), inBugs("npm", "ci", "--silent").Run()); err != nil {
		return err
	}
	packed, _ := filepath.Glob(inRepo("release/hocket-*.tgz"))
	info, err := os.Stat(packed[0])
	if err != nil {
		return err
	} else if err := inBugs("npm", "install", "--no-save", "--silent", packed[0]).Run(); err != nil {
		return err
	}
	r.atMost("the packed package", float64(info.Size())/1e6, 1.8, "MB")

	node := func(script string) func() error {
		return func() error { return inBugs("node", "--input-type=module", "--eval", script).Run() }
	}
	times, err := medians(15, node(`import "node:test";`),
		node(`import "node:test"; import { explore, remote } from "hocket"; await explore(() => remote(() => {})());`))
	if err != nil {
		return err
	}
	r.atMost("what importing it and one small search add to a test file", (times[1]-times[0])*1000, 100, "ms")
	return npmAgainstPeer(r)
}

func npmAgainstPeer(r *report) error {
	finders := []string{"hocket", "fast-check"}
	rates, warm, cold := []samples{{}, {}}, []samples{{}, {}}, []samples{{}, {}}
	for round := 1; round <= 3; round++ {
		for i, finder := range finders {
			err := errors.Join(measureInNode(rates[i], finder, "rates"), measureInNode(warm[i], finder, "bugs", strconv.Itoa(bugSeeds)))
			for bug := range rates[i] {
				err = errors.Join(err, measureInNode(cold[i], finder, "cold", bug, strconv.Itoa(round)))
			}
			if err != nil {
				return err
			}
		}
	}
	ours, theirs := geometricMean(rates[0].each(rateOf, median)), geometricMean(rates[1].each(rateOf, median))
	r.note("fast-check's schedules", theirs, "/s")
	r.atLeast("schedules a second, against that", ours/theirs, 1.5, "×")
	timeToBug(r, "in a process that has searched before", warm, 1)
	timeToBug(r, "with the import, in a new process", cold, 4)
	return nil
}

func timeToBug(r *report, when string, rivals []samples, target float64) {
	ours, ratios := rivals[0].each(millisOf, median), rivals[1].each(millisOf, median)
	for i, theirs := range ratios {
		ratios[i] = ours[i] / theirs
	}
	r.note("time to the slowest shrunk bug, "+when, slices.Max(ours), "ms")
	r.atMost("  the worst of the bugs' times, against fast-check", slices.Max(ratios), target, "×")
}
