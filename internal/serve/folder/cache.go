package folder

import (
	"errors"
	"io/fs"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	cacheSize = 32 << 20
	// entryCost stands for all of an entry but its name and content.
	entryCost = 1536
	// Time stamps are coarse, so a second write may not change them. A file is cached only once
	// it has been left alone for settleTime, and then for cacheTime at most.
	settleTime = 20 * time.Millisecond
	cacheTime  = time.Second
)

// lookUp returns what the cache knows, if that still holds. Under load, one look at the disk serves
// all the requests that were waiting.
func (h *Handler) lookUp(name string, arrived time.Time) (*file, error) {
	h.mu.RLock()
	cached := h.cache[name]
	h.mu.RUnlock()
	var age time.Duration
	if cached != nil {
		if cached.seenSince(&cached.checked, arrived) {
			return cached, nil
		}
		age = time.Since(cached.loaded)
	}
	var stat unix.Stat_t
	var err error
	if cached != nil && cached.localPath != nil && age < cacheTime {
		err = restat(cached.localPath, &stat)
	} else {
		err = unix.Stat(h.root+name, &stat)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err == nil && cached != nil && cached.version == versionOf(&stat) && age < cacheTime {
		cached.checked.Store(int64(age))
		return cached, nil
	}
	return nil, nil
}

func (h *Handler) store(name string, f *file) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.evict(name)
	h.cached += len(name) + len(f.content) + entryCost
	for victim := range h.cache { // in random order
		if h.cached <= cacheSize {
			break
		}
		h.evict(victim)
	}
	h.cache[strings.Clone(name)] = f
}

func (h *Handler) evict(name string) {
	if f := h.cache[name]; f != nil {
		h.cached -= len(name) + len(f.content) + entryCost
		delete(h.cache, name)
	}
}
