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
	Right    bool
	Style    Style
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
	fit(columns, widths, p.Width)
	titles := make([]string, len(columns))
	for i, column := range columns {
		titles[i] = column.Title
	}
	p.tableRow(columns, widths, titles, Faint)
	indent := min(widths[0], 4) + gutter
	for i, row := range rows {
		p.tableRow(columns, widths, row, Plain)
		for _, note := range notes[i] {
			p.hang(strings.Repeat(" ", indent), indent, Faint, p.clean(note))
		}
	}
}

// fit narrows widths until they add up to the limit, the column with most to spare first.
// A width of 0 leaves the column out.
func fit(columns []Column, widths []int, limit int) {
	least := func(i int) int {
		if columns[i].Least == 0 {
			return widths[i]
		}
		return min(columns[i].Least, widths[i])
	}
	total := func(widthOf func(int) int) int {
		sum := -gutter
		for i := range columns {
			if widths[i] > 0 {
				sum += widthOf(i) + gutter
			}
		}
		return sum
	}
	for i, column := range slices.Backward(columns) {
		if column.Optional && total(least) > limit {
			widths[i] = 0
		}
		if column.Least > 0 {
			widths[i] = min(widths[i], limit)
		}
	}
	for total(func(i int) int { return widths[i] }) > limit {
		// What can be cut or wrapped gives way before what must move down a line.
		spare := func(i int) int {
			if columns[i].Fit == Whole {
				return (widths[i] - least(i) + 2) / 3
			}
			return widths[i] - least(i)
		}
		roomiest := 0
		for i := range columns {
			if spare(i) > spare(roomiest) {
				roomiest = i
			}
		}
		if spare(roomiest) == 0 {
			return
		}
		widths[roomiest]--
	}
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
