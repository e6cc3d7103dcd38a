package cli

import (
	"fmt"

	"github.com/stackhist/hist/internal/work"
)

// reportBug tells the user that the fault is hist's own, and what a report of it needs.
func (a *app) reportBug(p *work.Panic) {
	a.say(fmt.Sprintf("internal error: %v\nthis is a bug in hist %s, and says nothing about your stack\n"+
		"please report it at https://github.com/stackhist/hist/issues, with the command and these lines:\n%s",
		p.Value, version(), p.Stack))
}
