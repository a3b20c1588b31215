// Package bundle turns the page's sources into the files of a site, through esbuild.
package bundle

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"io/fs"
	"maps"
	"path"
	"strings"
	"testing/fstest"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/hocket-dev/hocket/examples"
)

// Policy is the content security policy. CodeMirror needs inline styles and data: images.
const Policy = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self'; connect-src 'self'; " +
	"style-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; form-action 'none'"

// Files holds contents by slash-separated path.
type Files map[string][]byte

// Options says what a page is made from.
type Options struct {
	// Sources holds src/.
	Sources fs.FS
	// Packages is the folder that holds node_modules. Without it, the editor is a text area.
	Packages string
	// Declarations is the text of the `hocket` module's .d.ts, for the editor's help.
	Declarations string
}

// Page is the bundled page. It is the same whether the engine is WebAssembly or a server.
type Page struct {
	compiler compiler
	files    Files
	head     head
}

// head is what index.html is told.
type head struct {
	Policy, Icon, Style, Script string
	Chunks                      []string
	Engine                      *Engine
	Manual                      bool
}

// NewPage bundles the page's scripts and styles.
func NewPage(options Options) (*Page, error) {
	races, traces := examples.Recorded()
	collected, err := collect(options, races)
	if err != nil {
		return nil, err
	}
	// These hold only text.
	recordings, _ := json.Marshal(traces)
	declarations, _ := json.Marshal(options.Declarations)
	editor := "codemirror"
	if options.Packages == "" {
		editor = "textarea"
	}
	page := &Page{compiler: compiler{options.Sources, options.Packages, map[string]string{
		"#collected":    collected,
		"#declarations": "export default " + string(declarations),
		"#recordings":   "export default " + string(recordings),
		"#editor":       fmt.Sprintf(`export * from "./src/editor/%s.ts"`, editor),
	}}}
	out, err := page.compiler.compile("src/main.ts", "page", func(o *api.BuildOptions) {
		o.Format, o.Splitting = api.FormatESModule, true
	})
	if err != nil {
		return nil, err
	}
	page.files = out.files
	page.head = head{Policy: Policy, Script: out.files.find("page", ".js"), Style: out.files.find("page", ".css"), Icon: out.files.find("icon", ".svg")}
	// The entry's style sheet has the rules of the lazily loaded parts too.
	maps.DeleteFunc(page.files, func(name string, _ []byte) bool { return path.Ext(name) == ".css" && name != page.head.Style })
	if options.Packages != "" {
		page.files["licenses.txt"], err = licenses(options.Packages, out.metafile)
		if err != nil {
			return nil, err
		}
	}
	page.head.Chunks, err = staticImports(out.metafile, page.head.Script)
	return page, err
}

// collect writes the module "#collected": the gallery, and every src/*/panel.ts.
func collect(options Options, races []examples.Example) (string, error) {
	for i := range races {
		races[i].Source = "" // it is in the trace
	}
	data, err := json.Marshal([]any{examples.All(), races})
	if err != nil {
		return "", err
	}
	panels, err := fs.Glob(options.Sources, "src/*/panel.ts")
	var imports, list strings.Builder
	for i, panel := range panels {
		fmt.Fprintf(&imports, "import panel%d from %q;\n", i, "./"+panel)
		fmt.Fprintf(&list, "panel%d,", i)
	}
	return fmt.Sprintf("%sexport const panels = [%s], [examples, recordedRaces] = %s;", &imports, &list, data), err
}

func staticImports(metafile, script string) ([]string, error) {
	var meta struct {
		Outputs map[string]struct{ Imports []struct{ Path, Kind string } }
	}
	err := json.Unmarshal([]byte(metafile), &meta)
	var chunks []string
	for _, imported := range meta.Outputs[script].Imports {
		if imported.Kind == "import-statement" {
			chunks = append(chunks, imported.Path)
		}
	}
	return chunks, err
}

// find returns the hashed name of an asset.
func (f Files) find(name, extension string) string {
	for file := range f {
		if strings.HasPrefix(file, assets+"/"+name+"-") && path.Ext(file) == extension {
			return file
		}
	}
	return ""
}

// Site puts the page together with the manual's files, if any. With an engine it is a static site
// that works offline; without, it calls the server that it came from.
func (p *Page) Site(engine *Engine, manual Files) (fs.FS, error) {
	head := p.head
	head.Engine, head.Manual = engine, len(manual) > 0
	index, err := p.render("src/index.html", head)
	if err != nil {
		return nil, err
	}
	files := Files{"index.html": index}
	maps.Copy(files, p.files)
	maps.Copy(files, manual)
	if engine != nil {
		maps.Copy(files, engine.files)
		files["offline.js"], err = p.serviceWorker(files, engine)
		if err != nil {
			return nil, err
		}
	}
	site := fstest.MapFS{}
	for name, data := range files {
		site[name] = &fstest.MapFile{Data: data}
	}
	return site, nil
}

func (p *Page) render(name string, data any) ([]byte, error) {
	page, err := template.ParseFS(p.compiler.sources, name)
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = page.Execute(&html, data)
	return html.Bytes(), err
}
