package render

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// In both graphs an arrow goes the way of the values, from a stack to its reader. A dashed one is stale.

// Mermaid draws stacks and their reads as a flowchart.
func Mermaid(edges []query.Edge) []byte {
	out := []byte("flowchart LR\n")
	stacks, numbers := nodesOf(edges)
	for i, stack := range stacks {
		out = fmt.Appendf(out, "  s%d[\"%s\"]\n", i, mermaidText(stack))
	}
	for _, e := range edges {
		arrow := "-->"
		if e.Stale {
			arrow = "-.->"
		}
		if len(e.Reads) > 0 {
			arrow += `|"` + mermaidText(labelOf(e)) + `"|`
		}
		out = fmt.Appendf(out, "  s%d %s s%d\n", numbers[e.To], arrow, numbers[e.From])
	}
	return out
}

// mermaidText writes as entities all that Mermaid, or the HTML and Markdown in its labels, could act on.
func mermaidText(text string) string {
	var out strings.Builder
	for _, c := range Clean(text, false) {
		if unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune(" ,./-", c) {
			out.WriteRune(c)
		} else {
			fmt.Fprintf(&out, "#%d;", c)
		}
	}
	return out.String()
}

// DOT draws stacks and their reads for Graphviz.
func DOT(edges []query.Edge) []byte {
	out := []byte("digraph stacks {\n  rankdir=LR;\n")
	for _, e := range edges {
		style := "solid"
		if e.Stale {
			style = "dashed"
		}
		out = fmt.Appendf(out, "  %s -> %s [label=%s, style=%s];\n", dotString(e.To), dotString(e.From), dotString(labelOf(e)), style)
	}
	return append(out, "}\n"...)
}

func dotString(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(Clean(text, false)) + `"`
}

func nodesOf(edges []query.Edge) (stacks []string, numbers map[string]int) {
	numbers = map[string]int{}
	for _, e := range edges {
		for _, stack := range []string{e.To, e.From} {
			if _, known := numbers[stack]; !known {
				numbers[stack], stacks = len(stacks), append(stacks, stack)
			}
		}
	}
	return stacks, numbers
}

// outputsOnArrow is how many outputs an arrow names.
const outputsOnArrow = 6

func labelOf(e query.Edge) string {
	reads := slices.Clone(e.Reads)
	slices.SortStableFunc(reads, func(a, b query.OutputRead) int { return lists.TrueFirst(a.Stale, b.Stale) })
	return words.List(lists.Map(reads, func(read query.OutputRead) string {
		if read.Stale {
			return read.Output + " is stale"
		}
		return read.Output
	}), outputsOnArrow)
}
