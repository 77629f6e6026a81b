package integration

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/caddyrobots/caddy-robots/internal/testenv"
)

// tab is a page in a real Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(t *testing.T, options ...chromedp.ExecAllocatorOption) tab {
	options = append(options, chromedp.DefaultExecAllocatorOptions[:]...)
	options = append(options, chromedp.ExecPath(testenv.Program(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP lab.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"), chromedp.IgnoreCertErrors,
		chromedp.StartTimeout(3*time.Minute))
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return tab{t, ctx}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, steps...))
}

func (b tab) eval(expression string) string {
	b.t.Helper()
	var value string
	var err error
	// A page that is being replaced cannot answer.
	for range 50 {
		value, err = chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
		if err == nil || !regexp.MustCompile(`navigated|context`).MatchString(err.Error()) {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	must(b.t, err)
	return value
}

// shows waits until the element has each text.
func (b tab) shows(selector string, texts ...string) {
	b.t.Helper()
	failedBefore := b.t.Failed()
	defer func() {
		if b.t.Failed() && !failedBefore {
			b.t.Logf("%s shows: %.2000s", b.eval("location"), b.eval("document.body?.innerText"))
		}
	}()
	for _, text := range texts {
		eventually(b.t, fmt.Sprintf("%s shows %q", selector, text), func() bool {
			return strings.Contains(b.eval(fmt.Sprintf("document.querySelector(%q)?.textContent.replaceAll(/\\s/g, ' ')", selector)), text)
		})
	}
}

// equals waits until an expression has a value.
func (b tab) equals(expression, want string) {
	b.t.Helper()
	var got string
	defer func() {
		if got != want {
			b.t.Logf("it is %q", got)
		}
	}()
	eventually(b.t, fmt.Sprintf("%s is %q", expression, want), func() bool {
		got = b.eval(expression)
		return got == want
	})
}

// tabTo presses Tab until the focus is on the element.
func (b tab) tabTo(selector string) {
	b.t.Helper()
	for range 40 {
		if b.eval(fmt.Sprintf("document.activeElement.matches(%q)", selector)) == "true" {
			return
		}
		b.do(chromedp.KeyEvent("\t"))
	}
	b.t.Fatalf("the keyboard does not reach %s", selector)
}

// look checks that the page fits wide and narrow windows. It saves screenshots,
// light and dark, in the folder that ROBOTS_SCREENSHOTS names.
func (b tab) look(name string) {
	b.t.Helper()
	for _, width := range []int64{375, 1280} {
		b.do(chromedp.EmulateViewport(width, 860))
		b.equals(`[document.documentElement, ...document.querySelectorAll(".scroll")].find((e) => e.scrollWidth > e.clientWidth)?.innerText ?? "all fits"`, "all fits")
		for _, scheme := range []string{"dark", "light"} {
			dir := os.Getenv("ROBOTS_SCREENSHOTS")
			if dir == "" {
				break
			}
			_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia,
				emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
			must(b.t, err)
			b.do(chromedp.Sleep(200 * time.Millisecond))
			// A picture of more than the window is cut off in a right-to-left page.
			screenshot := chromedp.FullScreenshot(100)
			if b.eval("document.dir") == "rtl" {
				screenshot = chromedp.CaptureScreenshot()
			}
			picture, err := chromedp.Run(b.ctx, screenshot)
			must(b.t, err)
			must(b.t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), picture, 0o644))
		}
	}
}
