package folder

import (
	"mime"
	"net/http"
	"path"
	"strings"
)

// webTypes are those that a site breaks without, so they do not depend on the system's table.
var webTypes = map[string]string{
	".css":         "text/css; charset=utf-8",
	".html":        "text/html; charset=utf-8",
	".ico":         "image/x-icon",
	".js":          "text/javascript; charset=utf-8",
	".json":        "application/json",
	".map":         "application/json",
	".md":          "text/markdown; charset=utf-8",
	".mjs":         "text/javascript; charset=utf-8",
	".svg":         "image/svg+xml",
	".wasm":        "application/wasm",
	".webmanifest": "application/manifest+json",
	".woff":        "font/woff",
	".woff2":       "font/woff2",
}

// typeOf goes by the extension. Failing that it tells text from other bytes, and no more: a file
// must not become a page, and run scripts, by its content alone.
func typeOf(name string, start []byte) string {
	extension := strings.ToLower(path.Ext(name))
	if known := webTypes[extension]; known != "" {
		return known
	}
	guess := http.DetectContentType(start)
	isText := strings.HasPrefix(guess, "text/")
	// .ts is TypeScript or a video.
	if known := mime.TypeByExtension(extension); known != "" && (extension != ".ts" || !isText) {
		return known
	}
	if isText {
		return "text/plain; charset=utf-8"
	}
	return guess
}
