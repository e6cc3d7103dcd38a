package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stackhist/hist/cmd/internal/layout"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// Patterns prints each flap once, with the stacks and the plugin versions that have it.
func (p *Printer) Patterns(patterns []query.Pattern) {
	if len(patterns) == 0 {
		p.Line(Plain, p.within("No input flaps"))
	}
	var folded [][]string
	for _, pattern := range patterns {
		if len(pattern.Stacks) > 0 && pattern.Effect != query.Harmless || p.All {
			p.pattern(pattern)
			continue
		}
		effect := string(pattern.Effect)
		if len(pattern.Stacks) == 0 {
			effect = "stopped"
		}
		stacks := strconv.Itoa(len(pattern.Stacks) + len(pattern.Stopped))
		folded = append(folded, []string{typeName(pattern.Type), cmp.Or(pattern.Path, "(unknown)"), stacks, effect, pattern.Reason})
	}
	if len(folded) == 0 {
		return
	}
	p.Heading(Plain, "", "Harmless or stopped; --all shows them whole")
	p.Table([]Column{
		{Title: "TYPE", Groups: true},
		{Title: "INPUT", Least: 20},
		{Title: "STACKS", Right: true},
		{Title: "EFFECT"},
		{Title: "CAUSE", Fit: Wrap, Least: 25},
	}, folded)
}

func typeName(resourceType string) string {
	return resourceType[strings.LastIndexByte(resourceType, ':')+1:]
}

func (p *Printer) pattern(pattern query.Pattern) {
	open := &query.Finding{Open: len(pattern.Stacks) > 0}
	p.Heading(Yellow, layout.Tag("flapping", open), fmt.Sprintf("%s of %s, in %s: %s",
		cmp.Or(pattern.Path, "something"), pattern.Type, words.Count(len(pattern.Stacks), "stack"), pattern.Reason))
	var with, without []string
	for _, count := range pattern.ProviderVersions.Counts {
		if count.With > 0 {
			with = append(with, fmt.Sprintf("%s (%d of %s)", count.Version, count.With, words.Count(count.With+count.Without, "stack")))
		} else {
			without = append(without, fmt.Sprintf("%s (%s)", count.Version, words.Count(count.Without, "stack")))
		}
	}
	fields := []Field{
		{Label: "stacks", Text: p.names(pattern.Stacks)},
		{Label: "stopped in", Text: p.names(pattern.Stopped)},
		{Label: "effect", Text: string(pattern.Effect)},
		{Label: "with", Text: words.After("provider ", strings.Join(with, ", "))},
		{Label: "without", Text: words.After("provider ", strings.Join(without, ", "))},
	}
	if u := pattern.Upgrade; u != nil {
		fields = append(fields, Field{Label: "began", Text: fmt.Sprintf("with the upgrade from %s to %s or later, in %d of the %d stacks that took it",
			strings.Join(u.From, " or "), u.To, u.Began, u.Upgraded)})
	}
	example := slices.Concat(pattern.Stacks, pattern.Stopped)[0]
	p.Fields(append(fields, Field{"next", "See the evidence and the remedy in one of them.", p.CommandOn(example, "flapping", "--type", pattern.Type)})...)
}

// names lists stacks: a few, unless all are asked for.
func (p *Printer) names(stacks []string) string {
	if p.All {
		return words.List(stacks, len(stacks))
	}
	return words.List(stacks, 4)
}
