package refresh

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func TestAFileThatCouldNotBeReadIsTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "word")
		if err := os.WriteFile(path, []byte("one"), 0o600); err != nil {
			t.Fatal(err)
		}
		// Tests may run as root, whom no mode keeps out. So the parser gives the error of a failed read.
		kind, readable := *wordKind, time.Now().Add(10*time.Second)
		kind.Parse = func(location string, data []byte) (string, error) {
			if time.Now().Before(readable) {
				return "", &fs.PathError{Op: "read", Path: location, Err: fs.ErrPermission}
			}
			return string(data), nil
		}
		lease := new(Registry).Lease(Env{Now: time.Now, Report: func(string, string, error) {}})
		defer lease.Close()
		s := Open(lease, &kind, path)
		s.Start()
		time.Sleep(11 * time.Second)
		if word, _ := s.Get(); word != "one" {
			t.Errorf("got %q", word)
		}
	})
}
