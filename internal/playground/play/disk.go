package play

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/decode"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

// Folder is that of a task file. Its fields are as in [compile.Options].
type Folder struct {
	Dir  string
	Read func(path string) ([]byte, error)
}

var importStatement = regexp.MustCompile(
	`(?m)^\s*(?:import|(?:import|export)\b[^;"'()]*\bfrom)\s*("[^"\n]+"|'[^'\n]+')`)

// Imports gives what the task file called name imports, as [compile.Program.Files] does, and says if it compiles.
func (f Folder) Imports(name string) (imports map[string][]byte, compiles bool) {
	imports = map[string][]byte{}
	try := func(source []byte) bool {
		program, err := session.Compile(name, source, compile.Options{Dir: f.Dir, Read: func(path string) ([]byte, error) {
			text, err := f.Read(path)
			imports[path] = text
			return text, err
		}})
		if err == nil {
			for path, text := range program.Files() {
				imports[path] = []byte(text)
			}
			delete(imports, name)
		}
		return err == nil
	}
	source, _ := f.Read(name)
	if try(source) {
		return imports, true
	}
	// The compiler stops at a mistake, which the page's own text may not have. So it gets the imports alone.
	var sound []byte
	for _, statement := range importStatement.FindAllStringSubmatch(decode.TrimMark(string(source)), -1) {
		if alone := fmt.Appendf(nil, "import %s;", statement[1]); try(alone) {
			sound = append(sound, alone...)
		}
	}
	try(sound)
	return imports, false
}

// onDisk is the answer to GET /api/file, which the page repeats to follow the disk.
type onDisk struct {
	File string `json:"file"`
	// Path is as it was given on the command line.
	Path string `json:"path,omitempty"`
	// Source has the file's own line ends and byte-order mark. A trace has none, and is at /api/trace.
	Source *string `json:"source,omitempty"`
	Trace  bool    `json:"trace,omitempty"`
	// Imports changes when an imported file does, and Version when any file does.
	Imports string `json:"imports"`
	Version string `json:"version"`
}

// disk tells of the file that the server was given.
type disk struct {
	Folder
	path string

	lock sync.Mutex
	// imported holds the paths that the file imported at the version seen, which saves compiling at every look.
	imported []string
	seen     string
}

func (d *disk) serveFile(w http.ResponseWriter, _ *http.Request) {
	if d.path == "" {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	answer, err := d.look()
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer)
}

func (d *disk) look() (onDisk, error) {
	name := filepath.Base(d.path)
	info, err := os.Stat(d.path)
	if err != nil {
		return onDisk{}, err
	}
	if d.hasTrace() {
		return onDisk{File: name, Trace: true, Version: fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())}, nil
	}
	source, err := d.Read(name)
	if err != nil {
		return onDisk{}, err
	}
	if len(source) > compile.MaxSource {
		return onDisk{}, fmt.Errorf("%s is larger than %d MiB; generate its data in code", name, compile.MaxSource>>20)
	}
	text, refusal := taskfile.Decode(name, source)
	if refusal != nil {
		return onDisk{}, refusal
	}
	if utf8.Valid(source) {
		text = string(source)
	}
	answer := onDisk{File: name, Path: d.path, Source: &text}
	d.lock.Lock()
	defer d.lock.Unlock()
	d.stamp(&answer)
	if answer.Version != d.seen {
		imports, compiles := d.Imports(name)
		d.imported = slices.Sorted(maps.Keys(imports))
		// What mends a file that does not compile may be a file that is not there yet.
		d.stamp(&answer)
		if compiles {
			d.seen = answer.Version
		}
	}
	return answer, nil
}

func (d *disk) stamp(answer *onDisk) {
	hash := sha256.New()
	for _, path := range d.imported {
		text, err := d.Read(path)
		fmt.Fprintf(hash, "%q %t %d %s", path, err == nil, len(text), text)
	}
	answer.Imports = fmt.Sprintf("%.8x", hash.Sum(nil))
	_, _ = io.WriteString(hash, *answer.Source)
	answer.Version = fmt.Sprintf("%.8x", hash.Sum(nil))
}

func (d *disk) hasTrace() bool {
	file, err := os.Open(d.path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, _, err = trace.Read(file)
	return err == nil
}

func (d *disk) serveTrace(w http.ResponseWriter, r *http.Request) {
	if !d.hasTrace() {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	http.ServeFile(w, r, d.path)
}
