package folder

import (
	"mime"
	"net/http"
	"path"
	"strings"
)

// webTypes are those that a site breaks without, so they do not depend on the system's table, which
// may be missing or give an extension to another program.
var webTypes = map[string]string{
	".css":         "text/css; charset=utf-8",
	".html":        "text/html; charset=utf-8",
	".ico":         "image/x-icon",
	".js":          "text/javascript; charset=utf-8",
	".json":        "application/json",
	".map":         "application/json",
	".md":          "text/markdown; charset=utf-8",
	".mjs":         "text/javascript; charset=utf-8",
	".mp3":         "audio/mpeg",
	".mp4":         "video/mp4",
	".otf":         "font/otf",
	".svg":         "image/svg+xml",
	".ttf":         "font/ttf",
	".vtt":         "text/vtt; charset=utf-8",
	".wasm":        "application/wasm",
	".webm":        "video/webm",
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
