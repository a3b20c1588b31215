// Package playcmd is `hocket play`.
package playcmd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/internal/playground/play"
	"github.com/hocket-dev/hocket/internal/system/signals"
	"github.com/hocket-dev/hocket/web"
)

const playAddress = "127.0.0.1:8420"

func Command() *cobra.Command {
	var address string
	var answer bool
	command := &cobra.Command{
		Use:     "play [FILE]",
		GroupID: base.GroupSimulate,
		Short:   "Open the playground, served from this machine",
		Long: `Serve the playground, with the native engine behind it. With FILE, the page opens that task
file or trace, and follows it and its imports as they change. The page never writes to it.`,
		Example: `  hocket play
  hocket play bank.ts --listen 9000
  hocket play run.trace`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if answer {
				return answerForPlay(args)
			}
			return servePlayground(args, address, command.Flags().Changed("listen"))
		},
	}
	command.Flags().StringVar(&address, "listen", playAddress, "the `ADDRESS` to serve on; anyone who reaches it can run task files here")
	command.Flags().BoolVar(&answer, "answer", false, "answer one request, by CGI")
	_ = command.Flags().MarkHidden("answer")
	return command
}

func servePlayground(args []string, address string, chosen bool) error {
	self, err := os.Executable()
	if err != nil {
		return base.Failed(err)
	}
	config := play.Config{Policy: web.ContentSecurityPolicy, Child: []string{self, "play", "--answer"}}
	if len(args) == 1 {
		if _, err := base.ReadSource(args[0]); err != nil {
			return fmt.Errorf("cannot read %s: %w", args[0], err)
		}
		config.File, err = filepath.Abs(args[0])
		if err != nil {
			return base.Failed(err)
		}
		config.Child, config.Folder = append(config.Child, config.File), folderOf(config.File)
	}
	config.Site, err = web.Site()
	if err != nil {
		return base.Failed(err)
	}
	address, err = base.ListenAddress("--listen", address)
	if err != nil {
		return err
	}
	config.Host, _, _ = net.SplitHostPort(address)
	listener, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		if chosen {
			return base.Failed(fmt.Errorf("%s is in use; choose another address with --listen", address))
		}
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return base.Failed(err)
	}
	ctx, stop := signals.Interruptible(context.Background(), signals.Self)
	defer stop()
	server := &http.Server{Handler: play.Handler(config), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	fmt.Fprintf(os.Stderr, "the playground is at http://%s/ (Ctrl+C stops it)\n", listener.Addr())
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return base.Failed(err)
	}
	return nil
}

func folderOf(path string) play.Folder {
	dir, read := base.ImportsOf(path)
	return play.Folder{Dir: dir, Read: read}
}

func answerForPlay(args []string) error {
	base.CollectRarely()
	var imports map[string][]byte
	if len(args) == 1 {
		imports, _ = folderOf(args[0]).Imports(filepath.Base(args[0]))
	}
	return base.Failed(play.Answer(imports))
}
