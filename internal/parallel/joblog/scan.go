package joblog

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/hocket-dev/hocket/internal/engine/decode"
)

// line is what resuming needs of an entry.
type line struct {
	seq, code, signal int
	started, command  string
}

// scan reads the entries of the log at path, and returns the size of its complete lines. A log that
// does not exist is empty.
func scan(path string, each func(line)) (size int64, err error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, fmt.Errorf("cannot read the job log: %w", err)
	}
	defer file.Close()
	reader := bufio.NewReaderSize(file, 64<<10)
	for number := 1; ; number++ {
		raw, err := reader.ReadString('\n')
		text := strings.TrimRight(decode.TrimMark(raw), "\r\n")
		cutOff := errors.Is(err, io.EOF)
		switch {
		case err != nil && !cutOff:
			return 0, fmt.Errorf("cannot read the job log: %w", err)
		case cutOff && (number > 1 || strings.HasPrefix(header, text)):
			return size, nil
		case text == header || strings.TrimSpace(text) == "":
		default:
			entry, ok := parse(text)
			if !ok {
				return 0, fmt.Errorf("%s:%d: this is no line of a job log, which has nine columns with tabs between; remove it, or name another log", path, number)
			}
			if cutOff {
				return size, nil
			}
			if isNewer(entry.command) {
				return 0, fmt.Errorf("%s:%d: a newer Hocket wrote this job log; resume with that one", path, number)
			}
			each(entry)
		}
		size += int64(len(raw))
	}
}

var anyDigest = regexp.MustCompile(` #hocket\d+:[0-9a-f]+$`)

// isNewer tells whether a command ends in a digest of a version that this program does not know.
func isNewer(command string) bool {
	return strings.Contains(command, " #hocket") && !strings.Contains(command, digestMark) && anyDigest.MatchString(command)
}

func parse(text string) (entry line, ok bool) {
	columns := strings.SplitN(text, "\t", 9)
	if len(columns) < 9 {
		return line{}, false
	}
	var errs [3]error
	entry.seq, errs[0] = strconv.Atoi(columns[0])
	entry.code, errs[1] = strconv.Atoi(columns[6])
	entry.signal, errs[2] = strconv.Atoi(columns[7])
	entry.started, entry.command = columns[2], columns[8]
	return entry, errors.Join(errs[:]...) == nil
}
