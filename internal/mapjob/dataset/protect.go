package dataset

import (
	"fmt"
	"os"
	"slices"
)

// Protect returns an error if one of the paths that a job will write over is one of the files that it
// reads, under any name. The error begins with the name of that file.
func Protect(files []File, paths ...string) error {
	var doomed []os.FileInfo
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			doomed = append(doomed, info)
		}
	}
	if len(doomed) == 0 {
		return nil
	}
	for _, file := range files {
		info, err := os.Stat(file.Name)
		if file.IsStdin {
			info, err = os.Stdin.Stat()
		}
		if err == nil && slices.ContainsFunc(doomed, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			return fmt.Errorf("%s is read by the job, and would be overwritten", file.Name)
		}
	}
	return nil
}
