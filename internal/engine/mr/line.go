package mr

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// LineFormat appends a pair as one line of text, with its newline.
type LineFormat func(line, key, value []byte) []byte

// AppendLine writes key<TAB>value for people and for commands. So that a pair stays on one line,
// a newline inside it becomes \n.
func AppendLine(line, key, value []byte) []byte {
	start := len(line)
	line = append(line, key...)
	if text, _ := Text(value); len(value) > 0 {
		line = append(append(line, '\t'), text...)
	}
	if bytes.IndexByte(line[start:], '\n') >= 0 {
		line = append(line[:start], bytes.ReplaceAll(line[start:], []byte("\n"), []byte(`\n`))...)
	}
	return append(line, '\n')
}

// AppendJSONLine writes {"key":…,"value":…}.
func AppendJSONLine(line, key, value []byte) []byte {
	line = appendQuoted(append(line, `{"key":`...), key)
	return append(AppendJSON(append(line, `,"value":`...), value), "}\n"...)
}

var (
	escapeKey   = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`, "\uFEFF", `\B`)
	unescapeKey = strings.NewReplacer(`\\`, `\`, `\t`, "\t", `\n`, "\n", `\r`, "\r", `\B`, "\uFEFF")
)

// AppendStageLine writes a pair for another engine to shuffle, and [ParseStageLine] to read back
// unchanged: the key with escapes, a tab, and the value as JSON.
func AppendStageLine(line, key, value []byte) []byte {
	line = append(append(line, escapeKey.Replace(string(key))...), '\t')
	if len(value) > 0 {
		line = AppendJSON(line, value)
	}
	return append(line, '\n')
}

// ParseStageLine reads a line of [AppendStageLine], and appends its value to out.
func ParseStageLine(line string, out []byte) (key string, value []byte, err error) {
	key, text, hasTab := strings.Cut(line, "\t")
	if !hasTab {
		return "", nil, errors.New("the line has no tab; this stage reads what --stage map wrote")
	}
	if text != "" && !json.Valid([]byte(text)) {
		return "", nil, fmt.Errorf("the value %q is not JSON; this stage reads what --stage map wrote", Excerpt([]byte(text)))
	}
	if strings.HasPrefix(text, `"`) {
		err, out = json.Unmarshal([]byte(text), &text), AppendString(out, "")
	}
	return unescapeKey.Replace(key), append(out, text...), err
}
