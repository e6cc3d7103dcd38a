package transcript

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
)

// gap is the line that Pulumi prints for unchanged lines that it leaves out.
const gap = "..."

// text completes the diff of a string of several lines. Such a diff has no blank lines, and has
// lost the spaces at the ends of the others.
func (c *completion) text(n *node, base any) (before, after any) {
	c.doubts++
	held, _ := base.(string)
	next, fits := patch(held, n.members)
	before, after = held, next
	if !fits {
		c.misfits++
		before, after = joinLines(n.members, '+'), joinLines(n.members, '-')
	}
	if diff.Equivalent(before, after) {
		return oldSide.hidden(), newSide.hidden()
	}
	if !fits && lacksText(n.members, '-') {
		before = oldSide.hidden()
	}
	if lacksText(n.members, '+') {
		after = newSide.hidden()
	}
	return before, after
}

func joinLines(lines []*node, without byte) string {
	var kept []string
	for _, line := range lines {
		if line.sign != without {
			kept = append(kept, line.text)
		}
	}
	return strings.Join(kept, "\n")
}

// lacksText reports whether a line with this sign is not printed in full.
func lacksText(lines []*node, sign byte) bool {
	return slices.ContainsFunc(lines, func(line *node) bool {
		return line.sign == sign && (isTruncated(line.text) || hasMask(line.text))
	})
}

// patch applies printed lines to a string, if they fit it in just one way.
func patch(text string, printed []*node) (string, bool) {
	lines := strings.Split(text, "\n")
	var visible []int
	var outline strings.Builder
	outline.WriteByte('\n')
	for i, line := range lines {
		if strings.TrimSpace(line) != "" {
			visible = append(visible, i)
			outline.WriteString(lineStart(line) + "\n")
		}
	}
	hunks := splitHunks(printed)
	starts, fits := place(outline.String(), hunks)
	if !fits {
		return "", false
	}

	var patched []string
	done := 0 // of lines
	for i, hunk := range hunks {
		old, deleting := visible[starts[i]:], false
		for _, line := range hunk {
			if line.sign == '+' {
				patched = append(patched, line.text)
				continue
			}
			at := old[0]
			if !isTruncated(line.text) && line.text != trimEnd(lines[at]) {
				return "", false
			}
			// Blank lines between two deleted ones most likely went with them.
			if !deleting || line.sign == 0 {
				patched = append(patched, lines[done:at]...)
			}
			if line.sign == 0 {
				patched = append(patched, lines[at])
			}
			old, done, deleting = old[1:], at+1, line.sign == '-'
		}
	}
	return strings.Join(append(patched, lines[done:]...), "\n"), true
}

func trimEnd(line string) string { return strings.TrimRight(line, " \t\r") }

// lineStart is the part of a line that is printed even if it is truncated.
func lineStart(line string) string { return trimEnd(line[:min(len(line), truncatedAt)]) }

// splitHunks splits at each gap. With one at either end, the first or the last hunk is empty.
func splitHunks(lines []*node) [][]*node {
	var hunks [][]*node
	start := 0
	for i, line := range lines {
		if line.sign == 0 && line.text == gap {
			hunks, start = append(hunks, lines[start:i]), i+1
		}
	}
	return append(hunks, lines[start:])
}

// place returns the line of an outline at which each hunk starts. The outline has a line break
// before and after each line.
func place(outline string, hunks [][]*node) (starts []int, fits bool) {
	patterns, offsets := make([]string, len(hunks)), make([]int, len(hunks))
	from, last := 0, len(hunks)-1
	for i, hunk := range hunks {
		patterns[i] = outlineOf(hunk)
		at := strings.Index(outline[from:], patterns[i])
		if i == last && strings.HasSuffix(outline[from:], patterns[i]) {
			at = len(outline[from:]) - len(patterns[i])
		} else if i == last {
			return nil, false
		}
		if at < 0 || i == 0 && at > 0 {
			return nil, false
		}
		offsets[i] = from + at
		from = offsets[i] + len(patterns[i])
	}
	starts = make([]int, len(hunks))
	for i := 1; i <= last; i++ {
		if i < last && strings.LastIndex(outline[offsets[i]:offsets[i+1]], patterns[i]) > 0 {
			return nil, false
		}
		starts[i] = starts[i-1] + strings.Count(outline[offsets[i-1]:offsets[i]], "\n")
	}
	return starts, true
}

func outlineOf(hunk []*node) string {
	var outline strings.Builder
	outline.WriteByte('\n')
	for _, line := range hunk {
		if line.sign != '+' {
			outline.WriteString(lineStart(line.text) + "\n")
		}
	}
	return outline.String()
}
