package parallel

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hocket-dev/hocket/internal/parallel/joblog"
	"github.com/hocket-dev/hocket/internal/parallel/template"
)

var escapeName = strings.NewReplacer(`\`, `\\`, "/", `\_`)

// resultsFolder gives root/COLUMN/VALUE/…/, with the columns by number or in the order of their
// names. A job with no values goes by its own number.
func resultsFolder(root string, names, values []string, seq int) string {
	if len(values) == 0 {
		return root + "/" + strconv.Itoa(seq) + "/"
	}
	columns := make([]string, len(values))
	valueOf := map[string]string{}
	for i, value := range values {
		columns[i] = strconv.Itoa(i + 1)
		if i < len(names) && !slices.Contains(columns[:i], names[i]) {
			columns[i] = names[i]
		}
		valueOf[columns[i]] = value
	}
	if len(names) > 0 {
		columns = slices.Sorted(maps.Keys(valueOf))
	}
	path := root + "/"
	for _, column := range columns {
		path += fileName(column) + "/" + fileName(valueOf[column]) + "/"
	}
	return path
}

// fileName gives each value a name of its own that stays inside its folder.
func fileName(value string) string {
	const maxName = 255
	name := escapeName.Replace(value)
	if name == "" || name == "." || name == ".." {
		return `\` + name
	}
	if len(name) > maxName {
		digest := `\#` + joblog.Digest(value)
		return strings.ToValidUTF8(name[:maxName-len(digest)], "") + digest
	}
	return name
}

// saveResults writes a finished job's output to its files.
func saveResults(t *task) error {
	base := template.InSlot(t.Results, t.slot)
	stdout, stderr, seq := base, base+".err", base+".seq"
	if strings.HasSuffix(base, "/") {
		stdout, stderr, seq = base+"stdout", base+"stderr", base+"seq"
	}
	err := os.MkdirAll(filepath.Dir(stdout), 0o777)
	if err == nil {
		err = cmp.Or(t.stdout.save(stdout), t.stderr.save(stderr), os.WriteFile(seq, []byte(strconv.Itoa(t.Seq)), 0o666))
	}
	if err != nil {
		return fmt.Errorf("cannot save the results of job %d: %w", t.Seq, err)
	}
	return nil
}

// saveInFile moves a job's standard output to a new file, and leaves the name of that in its place.
func saveInFile(t *task, folder string) error {
	file, err := os.CreateTemp(folder, "par*.par")
	if err == nil {
		err = errors.Join(t.stdout.held.Drain(file), file.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot save the output of job %d: %w", t.Seq, err)
	}
	_, err = t.stdout.held.Write([]byte(file.Name() + "\n"))
	return err
}

func (s *stream) save(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(s.held.Drain(file), file.Close())
}
