package bundle

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"

	"github.com/evanw/esbuild/pkg/api"
)

// chapter is one page of the manual, as src/manual/render.ts gives it.
type chapter struct {
	File, Title string
	Body        template.HTML
}

// Manual renders the project's README.md and docs/*.md into manual/. It runs Node, since the
// Markdown library is an npm package.
func (p *Page) Manual(project fs.FS) (Files, error) {
	files, texts := Files{}, map[string]string{}
	names, err := fs.Glob(project, "docs/*.*")
	if err != nil {
		return nil, err
	}
	readme, _ := fs.Glob(project, "README.md")
	for _, name := range append(names, readme...) {
		content, err := fs.ReadFile(project, name)
		if err != nil {
			return nil, err
		}
		if path.Ext(name) == ".md" {
			texts[name] = string(content)
		} else {
			files["manual/"+path.Base(name)] = content
		}
	}
	chapters, err := p.renderMarkdown(texts)
	if err != nil || len(chapters) == 0 {
		return nil, err
	}
	style, err := p.compiler.compile("src/manual/manual.css", "manual", nil)
	if err != nil {
		return nil, err
	}
	script, err := p.compiler.compile("src/manual/theme.ts", "manual", nil)
	if err != nil {
		return nil, err
	}
	maps.Copy(files, style.files)
	maps.Copy(files, script.files)
	for _, current := range chapters {
		files["manual/"+current.File], err = p.render("src/manual/chapter.html", map[string]any{
			"Policy": Policy, "Icon": p.head.Icon, "Chapters": chapters, "Current": current,
			"Style": style.files.find("manual", ".css"), "Script": script.files.find("manual", ".js"),
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (p *Page) renderMarkdown(texts map[string]string) ([]chapter, error) {
	input, err := json.Marshal(texts)
	if err != nil {
		return nil, err
	}
	script, err := p.compiler.compile("src/manual/render.ts", "render", func(o *api.BuildOptions) {
		o.GlobalName = "manual"
		o.Footer = map[string]string{"js": fmt.Sprintf("manual.render(%s).then((chapters) => console.log(JSON.stringify(chapters)))", input)}
	})
	if err != nil {
		return nil, err
	}
	node := exec.Command("node", "-")
	node.Stdin = bytes.NewReader(script.files[script.files.find("render", ".js")])
	node.Stderr = os.Stderr
	rendered, err := node.Output()
	if err != nil {
		return nil, fmt.Errorf("rendering the manual with Node: %w", err)
	}
	var chapters []chapter
	err = json.Unmarshal(rendered, &chapters)
	return chapters, err
}
