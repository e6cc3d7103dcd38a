package render

import (
	"slices"
	"strings"
)

// Fit says what becomes of a cell that is wider than its column.
type Fit int

// The ways to fit.
const (
	// Whole cells are never shortened, since they get pasted: the rest of the row moves down a line.
	Whole Fit = iota
	Cut
	Wrap
)

// Column describes one column of a table.
type Column struct {
	Title string
	Fit   Fit
	// Least is how narrow it may become. With 0 it stays as wide as its widest cell.
	Least int
	// Optional columns are left out, the last first, where the table does not fit otherwise.
	Optional bool
	// Groups, on the first column, shows a cell once for a run of rows: in its column if there is
	// room, and otherwise on a line above them.
	Groups bool
	Right  bool
	Style  Style
}

const gutter = 2

// Table prints rows in columns that fit the width. A column with nothing in it is left out.
func (p *Printer) Table(columns []Column, rows [][]string) { p.AnnotatedTable(columns, rows, nil) }

// AnnotatedTable is Table with notes under some rows, by the row's index.
func (p *Printer) AnnotatedTable(columns []Column, rows [][]string, notes map[int][]string) {
	if len(rows) == 0 {
		return
	}
	widths := make([]int, len(columns))
	for _, row := range rows {
		for i, cell := range row {
			if row[i] = p.clean(cell); cell != "" {
				widths[i] = max(widths[i], width(row[i]), width(columns[i].Title))
			}
		}
	}
	if p.Markdown {
		for i, lines := range notes {
			rows[i][len(columns)-1] += " (" + p.clean(strings.Join(lines, "; ")) + ")"
		}
		p.markdownTable(columns, rows)
		return
	}
	grouped := columns[0].Groups && sum(atLeast(columns, widths)) > p.Width
	if grouped {
		columns = slices.Clone(columns)
		columns[1].Title = columns[0].Title + " / " + columns[1].Title
		widths[0], widths[1] = 0, max(widths[1]+gutter, width(columns[1].Title))
	}
	widths = fit(columns, widths, rows, p.Width)
	titles := make([]string, len(columns))
	for i, column := range columns {
		titles[i] = column.Title
	}
	p.tableRow(columns, widths, titles, Faint)
	indent, group := min(widths[0], 4)+gutter, ""
	for i, row := range rows {
		if columns[0].Groups && row[0] == group {
			row[0] = ""
		} else if group = row[0]; grouped {
			p.write(p.styled(Bold, group))
		}
		if grouped {
			row[1] = pad("", gutter) + row[1]
		}
		p.tableRow(columns, widths, row, Plain)
		for _, note := range notes[i] {
			p.hang(strings.Repeat(" ", indent), indent, Faint, p.clean(note))
		}
	}
}

// sum returns the width of a table. A column of width 0 is left out.
func sum(widths []int) int {
	total := -gutter
	for _, w := range widths {
		if w > 0 {
			total += w + gutter
		}
	}
	return total
}

// atLeast returns the widths with every column that can be cut or wrapped at its narrowest.
func atLeast(columns []Column, natural []int) []int {
	widths := slices.Clone(natural)
	for i, column := range columns {
		if column.Fit != Whole {
			widths[i] = min(widths[i], column.Least)
		}
	}
	return widths
}

// fit narrows a table, by steps that do more and more harm, until it is within the limit: it cuts
// and wraps, lets a few long cells push their row down, leaves out optional columns, and lets many
// cells push. Then it hands back the room that is left.
func fit(columns []Column, natural []int, rows [][]string, limit int) []int {
	widths := atLeast(columns, natural)
	for i, column := range columns {
		if column.Fit == Whole && column.Least > 0 && sum(widths) > limit {
			var cells []int
			for _, row := range rows {
				cells = append(cells, width(row[i])+gutter)
			}
			slices.Sort(cells)
			widths[i] = min(widths[i], max(cells[len(cells)*4/5], width(column.Title), column.Least))
		}
	}
	for i, column := range slices.Backward(columns) {
		if column.Optional && sum(widths) > limit {
			widths[i] = 0
		}
	}
	for i, column := range slices.Backward(columns) {
		if over := sum(widths) - limit; column.Least > 0 && over > 0 {
			widths[i] = min(widths[i], max(widths[i]-over, column.Least, width(column.Title)))
		}
	}
	for i, column := range columns {
		if column.Fit == Whole && widths[i] > 0 && sum(widths)+natural[i]-widths[i] <= limit {
			widths[i] = natural[i]
		}
	}
	for grew := true; grew; {
		grew = false
		for i, column := range columns {
			if column.Fit != Whole && 0 < widths[i] && widths[i] < natural[i] && sum(widths) < limit {
				widths[i], grew = widths[i]+1, true
			}
		}
	}
	return widths
}

func (p *Printer) tableRow(columns []Column, widths []int, cells []string, style Style) {
	lines, used := []string{""}, []int{0}
	top, left := 0, 0
	place := func(line int, text string, column Column) {
		for len(lines) <= line {
			lines, used = append(lines, ""), append(used, 0)
		}
		if style != Plain {
			column.Style = style
		}
		lines[line] += strings.Repeat(" ", max(left-used[line], 0)) + p.styled(column.Style, text)
		used[line] = max(left, used[line]) + width(text)
	}
	for i, column := range columns {
		text := cells[i]
		if widths[i] == 0 {
			continue
		}
		if text != "" && left > 0 && used[top] > left-gutter {
			top = len(lines)
			lines, used = append(lines, ""), append(used, 0)
		}
		switch {
		case text == "":
		case column.Right:
			place(top, strings.Repeat(" ", max(widths[i]-width(text), 0))+text, column)
		case column.Fit == Cut:
			place(top, cut(text, widths[i]), column)
		case column.Fit == Wrap:
			for n, line := range wrap(text, widths[i]) {
				place(top+n, line, column)
			}
		default:
			place(top, text, column)
		}
		left += widths[i] + gutter
	}
	for _, line := range lines {
		p.write(line)
	}
}
