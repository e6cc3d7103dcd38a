package integration_test

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/stackhist/hist/integration/internal/harness"
)

// tab is a report in headless Chromium. Its test fails on any console message, exception or
// breach of the page's policy, and on any request but those for a page.
type tab struct {
	t   *testing.T
	ctx context.Context
	url string
}

// newTab writes the report on a backend folder's stack, and starts a browser for it.
func newTab(t *testing.T, folder string, flags ...string) tab {
	t.Helper()
	p := indexed(t, folder)
	path := filepath.Join(p.Dir, "report.html")
	p.Hist(append([]string{"report", "-o", path}, flags...)...)
	return tabOn(t, path)
}

func tabOn(t *testing.T, path string) tab {
	t.Helper()
	url := "file://" + filepath.ToSlash(path)
	var guard sync.Mutex
	var complaints []string
	t.Cleanup(func() {
		guard.Lock()
		defer guard.Unlock()
		for _, complaint := range complaints {
			t.Error(complaint)
		}
	})
	listen := func(event any) {
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			if event.Type == network.ResourceTypeDocument && strings.HasPrefix(event.Request.URL, "file://") || event.Request.URL == "data:," {
				return
			}
		case *runtime.EventConsoleAPICalled, *runtime.EventExceptionThrown, *log.EventEntryAdded:
		default:
			return
		}
		details, _ := json.Marshal(event)
		guard.Lock()
		defer guard.Unlock()
		complaints = append(complaints, fmt.Sprintf("%T: %s", event, details))
	}

	// The defaults turn off Chromium's background networking, and the rule leaves it no host to reach.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(harness.Tool(t, "chromium")), chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx, chromedp.WithListener(listen))
	t.Cleanup(cancel)
	return tab{t, ctx, url}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// open loads the page anew, and waits for the picture.
func (b tab) open(fragment string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(b.url+fragment))
	b.expect(`document.querySelector(".axis svg")`)
}

func call[P, R any](b tab, command cdp.Command[P, R], params P) R {
	b.t.Helper()
	result, err := chromedp.Call(b.ctx, command, params)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

func evaluate[T any](b tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}

// expect waits until a JavaScript condition holds.
func (b tab) expect(condition string) {
	b.t.Helper()
	if !eventually(func() bool { return evaluate[bool](b, "Boolean("+condition+")") }) {
		b.t.Fatalf("never true: %s", condition)
	}
}

func (b tab) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].filter((e) => e.checkVisibility()).map((e) => e.innerText).join("\n")`, selector))
}

// lacks does not wait, so it follows a step that does.
func (b tab) lacks(selector, part string) {
	b.t.Helper()
	if text := b.text(selector); strings.Contains(text, part) {
		b.t.Fatalf("%s shows %q:\n%s", selector, part, text)
	}
}

// shows waits until the visible text of an element holds each of the parts.
func (b tab) shows(selector string, parts ...string) {
	b.t.Helper()
	var text string
	for _, part := range parts {
		if !eventually(func() bool {
			text = b.text(selector)
			return strings.Contains(text, part)
		}) {
			b.t.Fatalf("%s does not show %q:\n%s", selector, part, text)
		}
	}
}

func (b tab) press(keys ...string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(strings.Join(keys, "")))
}

// tabTo presses Tab until an element that fits the selector has the focus.
func (b tab) tabTo(selector string) {
	b.t.Helper()
	for range 30 {
		b.press(kb.Tab)
		if evaluate[bool](b, fmt.Sprintf("document.activeElement.matches(%q)", selector)) {
			return
		}
	}
	b.t.Fatalf("Tab does not reach %s", selector)
}

// pressSlash sends the key alone. chromedp follows a key with its character, even where the page
// has taken the key, which no keyboard does.
func (b tab) pressSlash() {
	b.t.Helper()
	call(b, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"})
}

func (b tab) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b tab) back() {
	b.t.Helper()
	b.do(chromedp.Evaluate[chromedp.Void]("history.back()"))
}

type box struct{ X, Y, Width, Height float64 }

func (b box) middle() (x, y float64) { return b.X + b.Width/2, b.Y + b.Height/2 }

// locate scrolls to the first element that has a text, or starts with a child that has it.
func (b tab) locate(selector, text string) box {
	b.t.Helper()
	return evaluate[box](b, fmt.Sprintf(`(() => {
		const found = [...document.querySelectorAll(%q)].find((e) => e.firstChild.textContent === %q);
		found.scrollIntoView({block: "nearest", inline: "nearest"});
		const {x: X, y: Y, width: Width, height: Height} = found.getBoundingClientRect();
		return {X, Y, Width, Height};
	})()`, selector, text))
}

func (b tab) clickVersion(version string) {
	b.t.Helper()
	b.do(chromedp.MouseClickXY(b.locate(".axis .version", version).middle()))
}

func (b tab) clickName(name string) {
	b.t.Helper()
	b.do(chromedp.MouseClickXY(b.locate(".name", name).middle()))
}

// clickCell clicks where a resource's first row meets the column under a version's label.
func (b tab) clickCell(name, version string) {
	b.t.Helper()
	x, _ := b.locate(".axis .version", version).middle()
	_, y := b.locate(".name", name).middle()
	b.do(chromedp.MouseClickXY(x, y))
}

// follow clicks a link to another page, and waits for that.
func (b tab) follow(selector string) {
	b.t.Helper()
	if _, err := chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.CSS(selector))); err != nil {
		b.t.Fatal(err)
	}
}
