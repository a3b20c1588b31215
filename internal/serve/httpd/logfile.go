package httpd

import (
	"os"
	"sync"
)

// LogFile appends to a file, which may be rotated meanwhile. It is safe for concurrent use.
type LogFile struct {
	path string
	mu   sync.Mutex
	file *os.File
	// torn says that the file ends within a line, as after a full disk.
	torn bool
}

// OpenLogFile makes the file if need be.
func OpenLogFile(path string) (*LogFile, error) {
	f := &LogFile{path: path}
	return f, f.Reopen()
}

// Reopen turns to the file that now has the name. If that fails, the old one stays in use.
func (f *LogFile) Reopen() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640)
	if err != nil {
		return err
	}
	f.file, file = file, f.file
	f.torn = endsWithinLine(f.path)
	if file != nil {
		return file.Close()
	}
	return nil
}

func endsWithinLine(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var last [1]byte
	_, err = file.ReadAt(last[:], info.Size()-1)
	return err == nil && last[0] != '\n'
}

// Write first ends a line that was cut off, so that it spoils no other.
func (f *LogFile) Write(lines []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.torn {
		if _, err := f.file.WriteString("\n"); err != nil {
			return 0, err
		}
	}
	n, err := f.file.Write(lines)
	f.torn = err != nil && n > 0 && lines[n-1] != '\n'
	return n, err
}

// Close closes the file that is in use.
func (f *LogFile) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.file.Close()
}
