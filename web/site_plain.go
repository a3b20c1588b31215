//go:build !site

package web

import (
	"embed"
	"io/fs"

	"github.com/hocket-dev/hocket/web/internal/bundle"
)

//go:embed src
var sources embed.FS

func site() (fs.FS, error) {
	page, err := bundle.NewPage(bundle.Options{Sources: sources})
	if err != nil {
		return nil, err
	}
	return page.Site(nil, nil)
}
