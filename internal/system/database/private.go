package database

import (
	"errors"
	"io/fs"
	"os"
)

// CreatePrivate makes an empty SQLite database that only its owner can open, unless there is one.
// SQLite itself would let everyone read it. It gives its side files the mode of the database.
func CreatePrivate(path string) error {
	// Closing a file that exists would drop the locks that this process holds on it.
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return errors.Unwrap(err)
	}
	return file.Close()
}
