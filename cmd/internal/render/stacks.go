package render

import (
	"strconv"
	"time"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/words"
)

// Title prints the line that starts every answer: the stack, and the age of its index.
func (p *Printer) Title(stack index.Stack) {
	if p.Markdown {
		p.write("### " + markdownText(p.clean(stack.String())) + "\n")
		p.Line(Plain, words.Count(stack.Versions, "version")+", indexed "+moment(stack.IngestedAt)+" UTC")
		return
	}
	p.Line(Faint, title(stack))
	p.Break()
}

func title(stack index.Stack) string {
	return stack.String() + ": " + words.Count(stack.Versions, "version") + ", indexed " + age(stack.IngestedAt)
}

const justNow = "just now"

func age(at time.Time) string {
	switch passed := time.Since(at); {
	case at.IsZero():
		return "in part"
	case passed < time.Minute:
		return justNow
	case passed < 2*time.Hour:
		return words.Count(int(passed.Minutes()), "minute") + " ago"
	case passed < 48*time.Hour:
		return words.Count(int(passed.Hours()), "hour") + " ago"
	default:
		return words.Count(int(passed.Hours()/24), "day") + " ago"
	}
}

func moment(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format("2006-01-02 15:04")
}

// Stacks prints what is indexed.
func (p *Printer) Stacks(stacks []index.Stack) {
	if len(stacks) == 0 {
		p.Line(Plain, "No stack is indexed yet. In a Pulumi project, run: hist ingest")
	}
	var rows [][]string
	for _, stack := range stacks {
		rows = append(rows, []string{stack.String(), strconv.Itoa(stack.Versions), stack.Latest, age(stack.IngestedAt), stack.Backend})
	}
	p.Table([]Column{
		{Title: "STACK"},
		{Title: "VERSIONS", Right: true},
		{Title: "LATEST"},
		{Title: "INDEXED"},
		{Title: "BACKEND", Least: 12},
	}, rows)
}
