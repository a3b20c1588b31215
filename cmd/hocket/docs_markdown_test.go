package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const projectRoot = "../.."

// manualPage is a Markdown file, cut into fenced blocks and the prose between them.
type manualPage struct {
	path   string
	text   string
	prose  string
	blocks []codeBlock
}

type codeBlock struct {
	place string
	// language and marks are the words after the opening fence.
	language string
	marks    []string
	code     string
	// start and end are the offsets of the code in the page.
	start, end int
}

func (b codeBlock) marked(mark string) bool { return slices.Contains(b.marks, mark) }

// file gives the mark that names a file, if there is one.
func (b codeBlock) file() string {
	if i := slices.IndexFunc(b.marks, func(mark string) bool { return filepath.Ext(mark) != "" }); i >= 0 {
		return b.marks[i]
	}
	return ""
}

var fencedBlock = regexp.MustCompile("(?ms)^ *```([^\n`]*)\n(.*?)^ *```$")

func readPage(t *testing.T, path string) manualPage {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(projectRoot, path))
	if err != nil {
		t.Fatal(err)
	}
	page := manualPage{path: path, text: string(content)}
	page.prose = fencedBlock.ReplaceAllString(page.text, "")
	for _, at := range fencedBlock.FindAllStringSubmatchIndex(page.text, -1) {
		language, marks, _ := strings.Cut(page.text[at[2]:at[3]], " ")
		page.blocks = append(page.blocks, codeBlock{
			place:    fmt.Sprintf("%s:%d", path, 1+strings.Count(page.text[:at[0]], "\n")),
			language: language, marks: strings.Fields(marks),
			code: page.text[at[4]:at[5]], start: at[4], end: at[5],
		})
	}
	return page
}

// readManual gives README.md and docs/*.md.
func readManual(t *testing.T) (pages []manualPage) {
	t.Helper()
	for _, pattern := range []string{"README.md", "docs/*.md"} {
		paths, _ := fs.Glob(os.DirFS(projectRoot), pattern)
		for _, path := range paths {
			pages = append(pages, readPage(t, path))
		}
	}
	if len(pages) == 0 {
		t.Fatal("the manual has no pages")
	}
	return pages
}

var (
	heading     = regexp.MustCompile(`(?m)^#+ +(.*)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
	codeSpan    = regexp.MustCompile("`[^`]*`")
	linkTarget  = regexp.MustCompile(`\]\(([^)\s]+)`)
)

// anchors names the headings as GitHub and the site do.
func (p manualPage) anchors() (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(p.prose, -1) {
		anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}

// links gives the targets of links and pictures.
func (p manualPage) links() (targets []string) {
	for _, match := range linkTarget.FindAllStringSubmatch(codeSpan.ReplaceAllString(p.prose, ""), -1) {
		targets = append(targets, match[1])
	}
	return targets
}
