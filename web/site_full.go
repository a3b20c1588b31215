//go:build site

package web

import (
	"embed"
	"io/fs"
)

//go:embed embedded
var built embed.FS

func site() (fs.FS, error) { return fs.Sub(built, "embedded") }
