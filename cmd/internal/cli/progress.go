package cli

import (
	"fmt"
	"strings"
	"time"
)

const (
	// barInterval is also the time before the first bar, so that a quick ingest shows none.
	barInterval = 100 * time.Millisecond
	barCells    = 16
)

// progress returns a function that draws a bar on stderr, or nil if that is no terminal.
func (a *app) progress(unit string) func(done, total int) {
	if _, ok := terminal(a.stderr); !ok {
		return nil
	}
	drawn := time.Now()
	return func(done, total int) {
		if time.Since(drawn) >= barInterval {
			drawn = time.Now()
			a.drawBar(done, total, unit)
		}
	}
}

func (a *app) drawBar(done, total int, unit string) {
	bar := fmt.Sprintf("[%-*s] %d/%d %s", barCells, strings.Repeat("=", barCells*done/total), done, total, unit)
	a.messages.Lock()
	defer a.messages.Unlock()
	a.barWidth = max(a.barWidth, len(bar))
	fmt.Fprintf(a.stderr, "\r%-*s", a.barWidth, bar)
}

func (a *app) endProgress() {
	a.messages.Lock()
	defer a.messages.Unlock()
	a.eraseBar()
}

// eraseBar needs the lock on messages.
func (a *app) eraseBar() {
	if a.barWidth > 0 {
		fmt.Fprintf(a.stderr, "\r%*s\r", a.barWidth, "")
		a.barWidth = 0
	}
}
