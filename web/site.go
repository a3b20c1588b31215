// Package web is the playground's page, as `hocket play` serves it.
//
// The page is written in TypeScript, in src/. The program in build/ bundles it into dist/, the
// static site, and into embedded/, which the build tag "site" puts into the binary.
package web

import (
	"io/fs"

	"github.com/hocket-dev/hocket/web/internal/bundle"
)

// ContentSecurityPolicy is the policy that the page is made to work under. It allows no request to
// another origin.
const ContentSecurityPolicy = bundle.Policy

// Site returns the files of a page that calls the API over HTTP, at api/. Without the build tag
// "site" it bundles them now, with a text area for an editor and without the manual.
func Site() (fs.FS, error) { return site() }
