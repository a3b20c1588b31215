package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

func init() { register("serve-crowd", benchCrowds) }

func benchCrowds(r *report) error {
	files := map[string]string{
		"index.html": greeting,
		"big":        strings.Repeat("a", 8<<20),
		"slow.js":    `import { sleep } from "hocket"; export function* handle() { yield* sleep(20); }`,
	}
	return inFolder(files, func(folder string) error {
		site := hocketServer("hocket", folder)
		slow := hocketServer("hocket", filepath.Join(folder, "slow.js"), "--queue", "1000")
		return errors.Join(
			withCrowd(r, site, idleCrowd), withCrowd(r, site, busyCrowd), withCrowd(r, site, slowCrowd),
			withCrowd(r, slow, requestFlood), withCrowd(r, slow, uploadFlood),
		)
	})
}

// crowd is a fresh server, and the connections made to it.
type crowd struct {
	*server
	conns []net.Conn
}

func withCrowd(r *report, l launcher, measure func(*report, *crowd) error) error {
	server, err := l.start()
	if err != nil {
		return err
	}
	c := &crowd{server: server}
	err = measure(r, c)
	server.stop()
	for _, conn := range c.conns {
		conn.Close()
	}
	return err
}

// join connects one more client, which sends text.
func (c *crowd) join(text string) (net.Conn, error) {
	conn, err := net.Dial("tcp", c.address)
	if err != nil {
		return nil, err
	}
	c.conns = append(c.conns, conn)
	_, err = io.WriteString(conn, text)
	return conn, err
}

// ask connects one more client, which gets the front page and stays.
func (c *crowd) ask() error {
	conn, err := c.join("GET / HTTP/1.1\r\nHost: bench\r\n\r\n")
	if err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err == nil && response.StatusCode != http.StatusOK {
		err = errors.New(response.Status)
	}
	return err
}

func idleCrowd(r *report, c *crowd) error {
	if err := c.ask(); err != nil {
		return err
	}
	before, err := c.megabytes("RssAnon")
	for i := 0; i < 10_000 && err == nil; i++ {
		err = c.ask()
	}
	if err != nil {
		return err
	}
	after, err := c.megabytes("RssAnon")
	r.atMost("memory added by 10,000 idle keep-alive connections", after-before, 15, "MB")
	return err
}

func busyCrowd(r *report, c *crowd) error {
	load, err := c.wrk("/", 1000, 3)
	if err == nil {
		r.atMost(fmt.Sprintf("errors of 1,000 busy clients (%.0f req/s, p99 %.0f ms)", load.Rate, load.P99), load.Errors+load.Refused, 0, "")
	}
	return err
}

// slowCrowd has clients that stall in the head, in the body, and in reading a big file.
func slowCrowd(r *report, c *crowd) error {
	stalls := []string{
		"GET / HTTP/1.1\r\nHo",
		"POST / HTTP/1.1\r\nHost: bench\r\nContent-Length: 1000\r\n\r\nsome",
		"GET /big HTTP/1.1\r\nHost: bench\r\n\r\n",
	}
	for i := range 1000 {
		if _, err := c.join(stalls[i%len(stalls)]); err != nil {
			return err
		}
	}
	times := make([]float64, 500)
	for i := range times {
		start := time.Now()
		if err := c.ask(); err != nil {
			return err
		}
		times[i] = time.Since(start).Seconds() * 1000
	}
	r.atMost("p99 of a new client beside 1,000 slow ones", quantile(times, 0.99), 10, "ms")
	return nil
}

func requestFlood(r *report, c *crowd) error {
	load, err := c.wrk("/", 5000, 5)
	if err != nil {
		return err
	}
	peak, err := c.megabytes("VmHWM")
	r.atMost(fmt.Sprintf("peak memory, 5,000 clients on a queue of 1,000 (%.0f refused)", load.Refused), peak, 100, "MB")
	return err
}

// uploadFlood offers 2 GB of bodies, none of which ever ends.
func uploadFlood(r *report, c *crowd) error {
	body := make([]byte, 10_000_000)
	var uploads sync.WaitGroup
	defer uploads.Wait()
	for range 200 {
		conn, err := c.join(fmt.Sprintf("POST / HTTP/1.1\r\nHost: bench\r\nContent-Length: %d\r\n\r\n", len(body)+1))
		if err != nil {
			return err
		}
		uploads.Go(func() { _, _ = conn.Write(body) }) // most are refused
	}
	uploads.Wait()
	peak, err := c.megabytes("VmHWM")
	r.atMost("peak memory, 200 uploads of 10 MB at once", peak, 400, "MB")
	return err
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)))]
}
