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
	if file != nil {
		return file.Close()
	}
	return nil
}

func (f *LogFile) Write(lines []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.file.Write(lines)
}

// Close closes the file that is in use.
func (f *LogFile) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.file.Close()
}
