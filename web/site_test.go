package web

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestNetlifySetsThePolicyThatThePageIsMadeFor(t *testing.T) {
	config, err := os.ReadFile("../netlify.toml")
	if err != nil {
		t.Fatal(err)
	}
	if want := `Content-Security-Policy = "` + ContentSecurityPolicy + `"`; !strings.Contains(string(config), want) {
		t.Errorf("netlify.toml lacks the line\n%s", want)
	}
}

func TestSiteNeedsNoFilesOnDiskAndHoldsAllThatItsPageNames(t *testing.T) {
	t.Chdir(t.TempDir())
	site, err := Site()
	if err != nil {
		t.Fatal(err)
	}
	index, err := fs.ReadFile(site, "index.html")
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(index), "data-wasm") {
		t.Error("the page asks for the wasm, and not for the server that it came from")
	}
	links := regexp.MustCompile(`(?:src|href)="([^"]*)"`).FindAllStringSubmatch(string(index), -1)
	if len(links) < 3 {
		t.Fatalf("index.html names %d files, want an icon, a style sheet and a script", len(links))
	}
	for _, link := range links {
		if content, err := fs.ReadFile(site, link[1]); len(content) == 0 {
			t.Errorf("%q is empty or missing: %v", link[1], err)
		}
	}
}
