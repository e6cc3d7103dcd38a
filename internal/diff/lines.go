package diff

import (
	"fmt"
	"strings"

	"github.com/stackhist/hist/internal/state"

	textdiff "github.com/rogpeppe/go-internal/diff"
)

// Line is a line that came, went or changed. Old or New may be state.Absent.
type Line struct {
	// Number counts from 1, in the new text or, for a line that went, in the old.
	Number   int
	Old, New any
}

// Lines compares two texts of several lines. It returns nil if neither has more than one.
func Lines(before, after string) []Line {
	before, after = unixLines(before), unixLines(after)
	if !strings.Contains(before, "\n") && !strings.Contains(after, "\n") {
		return nil
	}
	var lines, went []Line
	oldNumber, newNumber := 0, 0
	for text := range strings.Lines(string(textdiff.Diff("", []byte(before+"\n"), "", []byte(after+"\n")))) {
		sign, content := text[0], strings.TrimSuffix(text[1:], "\n")
		switch {
		case sign == '@':
			var count int
			_, _ = fmt.Sscanf(content, "@ -%d,%d +%d", &oldNumber, &count, &newNumber) // the library's own header
		case oldNumber == 0: // the names of the files
		case sign == '-':
			went = append(went, Line{oldNumber, content, state.Absent})
			oldNumber++
		case sign == '+':
			line := Line{newNumber, state.Absent, content}
			if len(went) > 0 {
				line.Old, went = went[0].Old, went[1:]
			}
			if line.Old != line.New { // the library anchors on unique lines only, so it rewrites a run of repeated ones
				lines = append(lines, line)
			}
			newNumber++
		default:
			lines, went = append(lines, went...), nil
			oldNumber, newNumber = oldNumber+1, newNumber+1
		}
	}
	return append(lines, went...)
}
