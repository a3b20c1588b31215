package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func startPlay(t *testing.T, files map[string]string) (url string) {
	t.Helper()
	command := exec.Command("hocket", "play", "main.ts", "--listen", "0")
	command.Dir = t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(command.Dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	stderr, _ := command.StderrPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = command.Process.Signal(os.Interrupt)
		if err := command.Wait(); err != nil {
			t.Errorf("after Ctrl+C: %v", err)
		}
	})
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	url = regexp.MustCompile(`http://127\.0\.0\.1:\d+/`).FindString(line)
	if url == "" {
		t.Fatal(line)
	}
	return url
}

func TestPlayServesItsOwnPageAndNoOther(t *testing.T) {
	t.Parallel()
	url := startPlay(t, map[string]string{
		"main.ts": "\uFEFFimport './used.ts';\r\n", "used.ts": "console.log('imported')", "secret.ts": "console.log('secret')",
	})
	run := func(source string) string {
		body, _ := json.Marshal(map[string]string{"source": source})
		return string(body)
	}
	for _, c := range []struct {
		path, body, header, value string
		status                    int
		want                      string
	}{
		{"", "", "", "", 200, "<title>"},
		{"api/file", "", "", "", 200, "\uFEFF" + `import './used.ts';\r\n"`},
		{"api/trace", "", "", "", 404, ""},
		{"api/run", run("import './used.ts'"), "Sec-Fetch-Site", "same-origin", 200, `"text":"imported"`},
		{"api/run", run("import './secret.ts'"), "", "", 200, "does not import it yet"},
		{"api/run", run("const kept = []; for (;;) kept.push(new ArrayBuffer(1e8));"), "", "", 200, "more than 2 GiB"},
		{"api/run", run(""), "Sec-Fetch-Site", "cross-site", 403, ""},
		{"api/run", run(""), "Origin", "https://other.example", 403, ""},
		{"api/file", "", "Host", "other.example", 403, "only to localhost"},
	} {
		request, _ := http.NewRequest(map[bool]string{true: "GET", false: "POST"}[c.body == ""], url+c.path, strings.NewReader(c.body))
		if c.header == "Host" {
			request.Host = c.value
		} else if c.header != "" {
			request.Header.Set(c.header, c.value)
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != c.status || !strings.Contains(string(body), c.want) {
			t.Errorf("%+v: status %d: %.400s", c, response.StatusCode, body)
		}
	}
}

func TestPlayOpensATraceWhateverItsName(t *testing.T) {
	t.Parallel()
	const saved = `{"format":"hocket-trace","version":1}` + "\n"
	url := startPlay(t, map[string]string{"main.ts": saved})
	for path, want := range map[string]string{"api/file": `{"file":"main.ts","trace":true,`, "api/trace": saved} {
		response, err := http.Get(url + path)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if !strings.HasPrefix(string(body), want) {
			t.Errorf("%s gives %q", path, body)
		}
	}
}
