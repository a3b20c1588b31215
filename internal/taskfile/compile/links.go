package compile

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

// LinksFile is the entry of [Program.Files] that is no source. No path on disk has its name.
const LinksFile = "//links"

// links is what esbuild found out on disk, so that a worker or a page needs only the sources.
type links struct {
	Version int `json:"version"`
	// Imports gives a path by the importing file and then the text of the import. It is empty for a
	// module that a package leaves out in browsers.
	Imports map[string]map[string]string `json:"imports"`
	// Inert lists the files of which nothing ran, so that nothing need run if nothing is used.
	Inert []string `json:"inert,omitempty"`
	dialect
}

// encode gives "" if the sources alone are enough.
func (l links) encode() string {
	if len(l.Imports) == 0 && l.TSConfig == nil && len(l.Modules) == 0 {
		return ""
	}
	text, _ := json.Marshal(l)
	return string(text)
}

// linksOnDisk reads esbuild's account of a bundle.
func (p *Program) linksOnDisk(metafile string) links {
	var meta struct {
		Inputs map[string]struct {
			Format  string
			Imports []struct {
				Path, Original, Kind string
				External             bool
			}
		}
		Outputs map[string]struct {
			Inputs map[string]struct{ BytesInOutput int }
		}
	}
	_ = json.Unmarshal([]byte(metafile), &meta)
	l := links{Version: 1, Imports: map[string]map[string]string{}}
	importsCommonJS := map[string]bool{}
	for file, input := range meta.Inputs {
		if isDependency(file) && meta.Outputs["bundle.js"].Inputs[file].BytesInOutput == 0 {
			l.Inert = append(l.Inert, file)
		}
		for _, imported := range input.Imports {
			if file == "<stdin>" || imported.External || strings.HasPrefix(imported.Path, virtual+":") || imported.Original == "" {
				continue
			}
			if imported.Kind != "require-call" && meta.Inputs[imported.Path].Format == "cjs" {
				importsCommonJS[file] = true
			}
			if l.Imports[file] == nil {
				l.Imports[file] = map[string]string{}
			}
			l.Imports[file][imported.Original] = imported.Path
			if strings.HasPrefix(imported.Path, "(disabled):") {
				l.Imports[file][imported.Original] = ""
			}
		}
	}
	if p.Mentions["nextTick"] && p.isModule() {
		importsCommonJS[p.name] = true
	}
	slices.Sort(l.Inert)
	l.dialect = p.findDialect(slices.Collect(maps.Keys(importsCommonJS)))
	return l
}

func (b *bundler) storedLinks() (l links) {
	if b.Options.Dir == "" && b.Options.Read != nil {
		text, _ := b.Options.Read(LinksFile)
		_ = json.Unmarshal(text, &l)
	}
	return l
}

// emptyModule stands for one that a package leaves out.
const emptyModule = "//empty.js"

// resolveStored follows the links. The first release stored none, and knew only relative paths
// with these endings; its queued runs still need that.
func (b *bundler) resolveStored(args api.OnResolveArgs) api.OnResolveResult {
	b.lock.Lock()
	defer b.lock.Unlock()
	importer := b.given.fileOf(args.Importer)
	if file, known := b.given.Imports[importer][args.Path]; known {
		result := api.OnResolveResult{Path: b.given.storedName(file), Namespace: stored}
		if _, inert := slices.BinarySearch(b.given.Inert, file); inert {
			result.SideEffects = api.SideEffectsFalse
		} else if file == "" {
			result.Path, b.read[emptyModule] = emptyModule, nil
		}
		return result
	}
	if base := path.Join(path.Dir(importer), args.Path); isRelative(args.Path) && b.Options.Read != nil {
		for _, file := range []string{base, base + ".ts", base + ".js", strings.TrimSuffix(base, ".js") + ".ts", base + "/index.ts", base + "/index.js"} {
			if _, err := b.source(file); err == nil {
				return api.OnResolveResult{Path: b.given.storedName(file), Namespace: stored}
			}
		}
	}
	return api.OnResolveResult{} // with no folder to look in, esbuild reports it
}

func isRelative(name string) bool { return strings.HasPrefix(name, ".") }
