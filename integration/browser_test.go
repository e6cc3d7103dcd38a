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

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/stackhist/hist/integration/internal/harness"
)

// tab is a report in headless Chromium. Its test fails on any console message, exception or
// breach of the page's policy, and on any request but that for the page.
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
			if event.Request.URL == url || event.Request.URL == "data:," {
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
	b.do(chromedp.Navigate(b.url + fragment))
	b.expect(`document.querySelector(".axis svg")`)
}

func evaluate[T any](b tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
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

// shows waits until the visible text of an element holds each of the parts.
func (b tab) shows(selector string, parts ...string) {
	b.t.Helper()
	var text string
	for _, part := range parts {
		if !eventually(func() bool {
			text = evaluate[string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].filter((e) => e.checkVisibility()).map((e) => e.innerText).join("\n")`, selector))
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

// pressSlash sends the key alone. chromedp follows a key with its character, even where the page
// has taken the key, which no keyboard does.
func (b tab) pressSlash() {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"}); err != nil {
		b.t.Fatal(err)
	}
}

func (b tab) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// clickCell clicks where a resource's first row meets the column under a version's label.
func (b tab) clickCell(name, version string) {
	b.t.Helper()
	at := evaluate[[]float64](b, fmt.Sprintf(`(() => {
		const row = [...document.querySelectorAll(".name")].find((e) => e.firstChild.textContent === %q);
		row.scrollIntoView({block: "center"});
		const label = [...document.querySelectorAll(".axis .version")].find((e) => e.textContent === %q).getBoundingClientRect();
		return [label.x + label.width / 2, row.getBoundingClientRect().y + 11];
	})()`, name, version))
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}
