package layout

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// The statuses of a stack that are no severity.
const (
	unreadable = "error"
	unknown    = "unknown"
	healthy    = "ok"
)

// statuses are those of a stack, the worst first. The last two need no attention.
var statuses = []string{unreadable, string(query.Critical), unknown, string(query.Warning), string(query.Info), healthy}

// Standing is what an overview of many stacks says of one. It is small, so that thousands can be held.
type Standing struct {
	Stack, Backend, Status string
	Indexed                time.Time
	// File is the stack's report, if it has one.
	File string
	// Doubt says why the stack could not be examined, or why the findings may not be all.
	Doubt string
	// Severities counts the findings that need attention. Findings are the worst of those, and Omitted counts the rest.
	Severities string
	Findings   []Headline
	Omitted    int
	// Remark says what else there is to know of a stack that needs no attention.
	Remark string

	critical, urgent int
}

// StandingOf sums up a diagnosis, with so many of its findings. The caller says which stack it is of.
func StandingOf(d *query.Diagnosis, room int) Standing {
	o := Of(d)
	shown, rest := Fold(o.Urgent, room)
	s := Standing{
		Status: healthy, Severities: Severities(o.Urgent), Findings: lists.Map(shown, Item.Headline), Omitted: len(rest),
		urgent: len(o.Urgent),
		Remark: words.Join("; ", words.After("accepted: ", Census(o.Accepted)), words.After("harmless: ", Census(o.Harmless)),
			Some(len(d.Unexplained), "unexplained change")),
		critical: lists.Count(o.Urgent, func(item Item) bool { return item.Severity == query.Critical }),
	}
	if open := slices.Concat(o.Urgent, o.Harmless); len(open) > 0 {
		s.Status = string(open[0].Severity)
	}
	if d.NoVersions {
		s.Remark = "no version in this range"
	}
	if d.NewestMissing {
		s.Doubt = NewestMissing
	}
	if d.NewestMissing && s.critical == 0 {
		s.Status = unknown
	}
	return s
}

// Unread returns the standing of a stack that could not be examined.
func Unread(stack, reason string) Standing {
	return Standing{Stack: stack, Status: unreadable, Doubt: words.FirstLine(reason)}
}

// Severity returns the severity whose colour the stack has.
func (s Standing) Severity() query.Severity {
	switch {
	case s.Status == unreadable, s.critical > 0:
		return query.Critical
	case s.Doubt != "", s.urgent > 0:
		return query.Warning
	}
	return query.Info
}

// Fleet is many stacks, the worst first.
type Fleet struct {
	// Troubled are those that need attention.
	Troubled, Quiet []Standing
}

// Rank orders stacks by their status, then by their critical findings, and then by their warnings.
func Rank(standings []Standing) Fleet {
	ranked := slices.SortedStableFunc(slices.Values(standings), func(a, b Standing) int {
		return cmp.Or(slices.Index(statuses, a.Status)-slices.Index(statuses, b.Status), b.critical-a.critical, b.urgent-a.urgent)
	})
	troubled := lists.Count(ranked, func(s Standing) bool { return s.Severity() != query.Info })
	return Fleet{ranked[:troubled], ranked[troubled:]}
}

// Verdict says how many stacks need attention. It has no full stop.
func (f Fleet) Verdict() string {
	n, stacks := len(f.Troubled), words.Count(len(f.Troubled)+len(f.Quiet), "stack")
	if n == 0 {
		return "Of " + stacks + ", none needs attention"
	}
	return fmt.Sprintf("%d of %s %s attention", n, stacks, words.Choose(n, "needs", "need"))
}
