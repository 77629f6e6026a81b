// Package testenv finds what tests need beside Go. A test that lacks it skips or,
// where ROBOTS_NO_SKIP is set, as it is in CI, fails.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Missing ends a test that cannot run.
func Missing(tb testing.TB, format string, args ...any) {
	tb.Helper()
	if os.Getenv("ROBOTS_NO_SKIP") != "" {
		tb.Fatalf(format, args...)
	}
	tb.Skipf(format, args...)
}

// Program returns the path of the first of the programs that is installed.
func Program(tb testing.TB, names ...string) string {
	tb.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(tb, "%s is not installed", names[0])
	return ""
}
