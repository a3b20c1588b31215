// Package sharedjs is the JavaScript that goja and Node both run: what remote() copies and calls, and
// how fetch follows a request. The realm embeds these files, and the npm package bundles them.
//
// A file here uses only the language, and other files here. Its caller passes in anything else.
package sharedjs

import "embed"

// Files has the TypeScript sources.
//
//go:embed *.ts
var Files embed.FS
