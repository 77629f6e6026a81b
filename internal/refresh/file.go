package refresh

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"
)

const pollInterval = 500 * time.Millisecond

// ReadFile reads a source that is a file, now. It does nothing for a URL.
func (s *Source[T]) ReadFile() error {
	if IsURL(s.location) {
		return nil
	}
	data, err := ReadSmallFile(s.location, s.kind.MaxSize)
	if err != nil {
		return err
	}
	if err := s.accept(data, s.env.Load().Now()); err != nil {
		return fmt.Errorf("%s: %w", s.location, err)
	}
	return nil
}

// ReadSmallFile returns the content of a regular file of at most so many bytes.
func ReadSmallFile(path string, most int64) ([]byte, error) {
	// Opening a named pipe would hang.
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := readAtMost(f, most)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

// followFile polls, because that sees renames, symlink swaps and network
// mounts alike. It reads a file once two polls agree, so not halfway through a save.
func (s *Source[T]) followFile() {
	s.markTried()
	var previous, read os.FileInfo
	for failing := false; s.sleep(pollInterval, nil); {
		info, _ := os.Stat(s.location)
		switch {
		case !sameVersion(info, previous):
			previous = info
		case !sameVersion(info, read) || info == nil && !failing:
			err := s.ReadFile()
			s.report(err)
			read, failing = info, err != nil
			// Bad content stays bad, but a new owner or a mount that is back does not show in the version.
			if _, unread := errors.AsType[*fs.PathError](err); unread {
				read = nil
			}
		case !failing:
			s.confirm()
		}
	}
}

// confirm notes that the content is still current.
func (s *Source[T]) confirm() {
	if old := s.current.Load(); old != nil {
		s.current.CompareAndSwap(old, &snapshot[T]{old.value, old.digest, s.env.Load().Now()})
	}
}

// sameVersion takes nil for a missing file.
func sameVersion(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
}
