package files

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/lists"
)

// doubtsAbout says where the order or the lineage of one stack's files is in doubt.
func doubtsAbout(members []*file) []string {
	var all []string
	usable := lists.Where(members, func(f *file) bool { return f.damage == nil && !f.stateMissing })
	for _, doubt := range doubts {
		var pairs []string
		for i := 1; i < len(usable); i++ {
			if doubt.applies(usable[i-1], usable[i]) {
				pairs = append(pairs, fmt.Sprintf(doubt.format, usable[i-1].path, usable[i].path))
			}
		}
		if len(pairs) > 1 {
			pairs[0] += fmt.Sprintf(" (and %d more like this)", len(pairs)-1)
		}
		all = append(all, pairs[:min(1, len(pairs))]...)
	}
	return all
}

func orderNote(members []*file) string {
	var rules []string
	for _, f := range members {
		rule := "manifest time"
		switch {
		case f.name.stamp != 0:
			rule = "the time stamp in their names"
		case f.name.numbered:
			rule = "the version number in their names"
		case !f.name.date.IsZero():
			rule = "the date in their names or a later manifest time"
		}
		if !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return fmt.Sprintf("ordered %d files by %s, from %s to %s",
		len(members), strings.Join(rules, ", the rest by "), members[0].path, members[len(members)-1].path)
}

const howToOrder = "to set the order, name the files v1, v2, ..."

// doubts are checked on each file and the next.
var doubts = []struct {
	applies func(a, b *file) bool
	format  string
}{
	{separateDeployments, "%s and %s look like separate deployments, not one lineage: " +
		"they share no provider and few resource ids, so their differences are not updates"},
	{
		func(a, b *file) bool { return a.stack != b.stack && a.stack.Stack != "" && b.stack.Stack != "" },
		"%s and %s name different stacks in their URNs, and were joined by --stack",
	},
	{
		func(a, b *file) bool { return b.name.stamp == 0 && !b.written.IsZero() && b.written.Before(a.written) },
		"%s comes before %s by name but has the later manifest time, as when an old state is imported; if that is wrong, rename them",
	},
	{
		func(a, b *file) bool { return byTime(a, b) && a.written.IsZero() && a.name.date.IsZero() },
		"%s has no usable manifest time, so its place before %s is a guess; " + howToOrder,
	},
	{
		func(a, b *file) bool { return byTime(a, b) && !a.written.IsZero() && a.written.Equal(b.written) },
		"%s and %s have the same manifest time, as after a state edit, so their order is a guess from their names; " + howToOrder,
	},
	{
		func(a, b *file) bool { return byTime(a, b) && sameSeries(a, b) && a.name.natural > b.name.natural },
		"%s comes before %s by manifest time but not by name; an imported state keeps its old time, so " + howToOrder,
	},
}

func byTime(a, b *file) bool {
	return a.name.stamp == 0 && b.name.stamp == 0 && a.name.numbered == b.name.numbered && a.name.number == b.name.number &&
		(a.name.date.IsZero() || b.name.date.IsZero())
}

// sameSeries reports whether two names differ only in their numbers.
func sameSeries(a, b *file) bool {
	withoutDigits := func(r rune) rune {
		if r >= '0' && r <= '9' {
			return -1
		}
		return r
	}
	return strings.Map(withoutDigits, a.name.natural) == strings.Map(withoutDigits, b.name.natural)
}

// separateDeployments rests on provider ids being random. An upgrade also renews them, but keeps
// the other ids, of which two deployments share only those that are fixed names.
func separateDeployments(a, b *file) bool {
	smaller := min(len(a.ids.resources), len(b.ids.resources))
	return smaller > 0 && len(a.ids.providers) > 0 && len(b.ids.providers) > 0 &&
		countShared(a.ids.providers, b.ids.providers) == 0 &&
		2*countShared(a.ids.resources, b.ids.resources) < smaller
}

func countShared(a, sorted []uint64) (n int) {
	for _, id := range a {
		if _, found := slices.BinarySearch(sorted, id); found {
			n++
		}
	}
	return n
}
