package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/hocket-dev/hocket/internal/serve/httpd"
	"github.com/hocket-dev/hocket/internal/testenv"
)

const (
	greeting = "Hello, world!"
	// serverVariable makes this program a server with a Go handler: a model's, or a peer's.
	serverVariable = "HOCKET_BENCH_SERVER"
)

func init() {
	if kind := os.Getenv(serverVariable); kind != "" {
		fmt.Fprintln(os.Stderr, serveGreeting(kind, os.Args[1]))
		os.Exit(1)
	}
	register("serve-go", benchGoHandler)
	register("serve-file", benchFile)
	register("serve-js", benchScriptHandler)
	register("serve-hono", benchHono)
}

// serveGreeting gives net/http and Hocket the very same handler, and fasthttp its equal.
func serveGreeting(kind, address string) error {
	plainText, body := []string{"text/plain; charset=utf-8"}, []byte(greeting)
	handler := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = plainText
		_, _ = w.Write(body)
	})
	switch kind {
	case "net/http":
		return http.ListenAndServe(address, handler)
	case "fasthttp":
		server := fasthttp.Server{NoDefaultServerHeader: true, Handler: func(ctx *fasthttp.RequestCtx) { ctx.SetBody(body) }}
		return server.ListenAndServe(address)
	}
	config := httpd.Defaults()
	config.Model, config.NewHandler = httpd.Model(kind), httpd.Shared(handler)
	server, err := httpd.Listen(address, config)
	if err != nil {
		return err
	}
	return server.Serve()
}

func goServer(kind string) launcher {
	return launcher{kind, func(address string) ([]string, error) {
		self, err := os.Executable()
		return []string{"env", serverVariable + "=" + kind, self, address}, err
	}}
}

func hocketServer(name string, args ...string) launcher {
	return launcher{name, func(address string) ([]string, error) {
		return append([]string{inRepo("bin/hocket"), "serve", "--listen", address}, args...), nil
	}}
}

// withModels lists the peers, then Hocket under each model.
func withModels(server func(model string) launcher, peers ...launcher) []launcher {
	for _, model := range httpd.Models {
		peers = append(peers, server(string(model)))
	}
	return peers
}

func serving(target string) func(model string) launcher {
	return func(model string) launcher { return hocketServer(model, target, "--model", model) }
}

var defaultModel = string(httpd.Defaults().Model)

func benchGoHandler(r *report) error {
	rates, err := race(r, "Go handler", "/", withModels(goServer, goServer("net/http"), goServer("fasthttp")))
	if err != nil {
		return err
	}
	compareModels(r, "Go handler", rates, "net/http", 1.5)
	compareModels(r, "Go handler", rates, "fasthttp", 1)
	return nil
}

const nginxConfig = `daemon off; master_process off; pid %[1]s/nginx.pid; error_log stderr;
events { worker_connections 1024; }
http {
  access_log off; open_file_cache max=1000; keepalive_requests 100000000;
  sendfile %[3]s; tcp_nopush on;
  client_body_temp_path %[1]s/t; proxy_temp_path %[1]s/t; fastcgi_temp_path %[1]s/t;
  uwsgi_temp_path %[1]s/t; scgi_temp_path %[1]s/t;
  server { listen %[2]s; root %[1]s; }
}`

func nginxServer(folder, sendfile string) launcher {
	return launcher{"nginx, sendfile " + sendfile, func(address string) ([]string, error) {
		nginx, err := testenv.Find("nginx")
		if err != nil {
			return nil, err
		}
		config := filepath.Join(folder, sendfile+".conf")
		return []string{nginx, "-e", "stderr", "-c", config}, os.WriteFile(config, fmt.Appendf(nil, nginxConfig, folder, address, sendfile), 0o644)
	}}
}

func benchFile(r *report) error {
	return inFolder(map[string]string{"index.html": "", "1k.txt": strings.Repeat("a", 1024)}, func(folder string) error {
		modified := time.Now().Add(-time.Hour)
		if err := os.Chtimes(filepath.Join(folder, "1k.txt"), modified, modified); err != nil {
			return err
		}
		on, off := nginxServer(folder, "on"), nginxServer(folder, "off")
		rates, err := race(r, "1 KB file", "/1k.txt", withModels(serving(folder), on, off))
		if err != nil {
			return err
		}
		faster := on.name
		if median(rates[off.name]) > median(rates[on.name]) {
			faster = off.name
		}
		compareModels(r, "1 KB file", rates, faster, 1.15)
		// The servers' tags differ, but both know this time.
		unchanged := "If-Modified-Since: " + modified.UTC().Format(http.TimeFormat)
		rates, err = race(r, "304", "/1k.txt", withModels(serving(folder), off), unchanged)
		if err == nil {
			compareModels(r, "304", rates, off.name, 1)
		}
		return err
	})
}

func nodeServer(name, file string) launcher {
	return launcher{name, func(address string) ([]string, error) {
		_, port, err := net.SplitHostPort(address)
		return []string{"node", file, port}, err
	}}
}

// benchHono gives both the very same application. Node runs it through Hono's own adapter.
func benchHono(r *report) error {
	folder := inRepo("bench/testdata/hono")
	if output, err := exec.Command("npm", "ci", "--prefix", folder, "--no-audit", "--no-fund").CombinedOutput(); err != nil {
		return fmt.Errorf("npm ci: %w: %s", err, output)
	}
	node := nodeServer("Node", filepath.Join(folder, "node.js"))
	for _, route := range []struct {
		what, path string
		target     float64
	}{{"Hono, text", "/", 0.5}, {"Hono, JSON", "/users/7?page=2", 0.3}} {
		rates, err := race(r, route.what, route.path, withModels(serving(filepath.Join(folder, "app.js")), node))
		if err != nil {
			return err
		}
		compareModels(r, route.what, rates, node.name, route.target)
	}
	return nil
}

func benchScriptHandler(r *report) error {
	files := map[string]string{
		"hello.js": fmt.Sprintf("export function* handle() { return %q; }", greeting),
		"node.js": fmt.Sprintf(`require("http").createServer((_, response) => {
			response.setHeader("Content-Type", "text/plain; charset=utf-8");
			response.end(%q);
		}).listen(process.argv[2], "127.0.0.1");`, greeting),
	}
	return inFolder(files, func(folder string) error {
		node := nodeServer("Node http", filepath.Join(folder, "node.js"))
		rates, err := race(r, "JavaScript handler", "/", withModels(serving(filepath.Join(folder, "hello.js")), node))
		if err == nil {
			compareModels(r, "JavaScript handler", rates, node.name, 1)
		}
		return err
	})
}

// race loads the servers in turn, round after round, and returns each one's rate in each round.
func race(r *report, what, path string, rivals []launcher, headers ...string) (map[string][]float64, error) {
	const rounds = 5
	servers := make([]*server, len(rivals))
	for i, rival := range rivals {
		var err error
		servers[i], err = rival.start()
		if err != nil {
			return nil, err
		}
		defer servers[i].stop()
	}
	rates, tails := map[string][]float64{}, map[string][]float64{}
	for range rounds {
		for i, rival := range rivals {
			load, err := servers[i].wrk(path, 64, 1, headers...)
			if err != nil {
				return nil, err
			}
			if load.Errors+load.Refused > 0 {
				return nil, fmt.Errorf("%s failed requests: %+v", rival.name, load)
			}
			rates[rival.name], tails[rival.name] = append(rates[rival.name], load.Rate), append(tails[rival.name], load.P99)
		}
	}
	for _, rival := range rivals {
		r.note(fmt.Sprintf("%s, %s (p99 %.2f ms)", what, rival.name, median(tails[rival.name])), median(rates[rival.name]), "req/s")
	}
	return rates, nil
}

// compareModels reports the median of the rounds' ratios. A target above 0 binds the default model.
func compareModels(r *report, what string, rates map[string][]float64, peer string, target float64) {
	for _, model := range httpd.Models {
		var ratios []float64
		for round, rate := range rates[string(model)] {
			ratios = append(ratios, rate/rates[peer][round])
		}
		label := fmt.Sprintf("%s, %s against %s", what, model, peer)
		if string(model) == defaultModel && target > 0 {
			r.atLeast(label, median(ratios), target, "×")
			r.note(label+", worst round", slices.Min(ratios), "×")
			r.note(label+", best round", slices.Max(ratios), "×")
		} else {
			r.note(label, median(ratios), "×")
		}
	}
}
