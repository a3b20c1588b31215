package httpd

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hocket-dev/hocket/internal/system/poll"
)

const (
	acceptsPerEvent = 64
	// acceptPause is how long the listener rests when there is no descriptor for a client.
	acceptPause = 50 * time.Millisecond
)

func (s *Server) accept(now time.Duration) {
	for range acceptsPerEvent {
		err := s.acceptOne()
		if notReady(err) {
			break
		}
		if err != nil && !errors.Is(err, unix.ECONNABORTED) {
			s.pauseAccepting(err, now)
			return
		}
	}
	s.armListener()
}

func (s *Server) acceptOne() error {
	if s.connections.Load() >= s.room {
		return unix.EMFILE
	}
	fd, peer, err := acceptSocket(s.listener)
	if err != nil {
		return err
	}
	s.lastTag++
	address := peerAddress(peer)
	c := &conn{
		server: s, fd: fd, tag: s.lastTag, peer: address.String(), proxied: s.config.Proxies.trusts(address.Addr()),
		armed: true, awaiting: awaitHead, deadline: after(s.now(), s.config.HeaderTimeout),
	}
	if err := s.poller.Add(fd, c.tag, poll.Read|poll.OneShot); err != nil {
		unix.Close(fd)
		return err
	}
	if fd >= len(s.conns) {
		s.conns = append(s.conns, make([]*conn, fd+1-len(s.conns))...)
	}
	s.conns[fd] = c
	s.connections.Add(1)
	return nil
}

// pauseAccepting leaves new clients in the kernel's backlog. The listener stays ready, so arming it
// now would spin.
func (s *Server) pauseAccepting(cause error, now time.Duration) {
	s.resumeAt = now + acceptPause
	if now >= s.quietUntil {
		s.quietUntil = now + time.Minute
		s.warn(fmt.Errorf("new clients must wait, with %d connected: %w; `ulimit -n` sets the limit", s.connections.Load(), cause))
	}
}

func (s *Server) armListener() {
	s.resumeAt = never
	if err := s.poller.Modify(s.listener, 0, poll.Read|poll.OneShot); err != nil {
		s.pauseAccepting(err, s.now())
	}
}
