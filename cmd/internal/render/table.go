package render

import (
	"cmp"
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
			row[i] = p.clean(cell)
			if cell != "" {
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
	p.drawRows(columns, fit(columns, widths, rows, p.Width), rows, notes, grouped)
}

// drawRows prints the titles and the rows. If grouped, the first cell is a line above its rows.
func (p *Printer) drawRows(columns []Column, widths []int, rows [][]string, notes map[int][]string, grouped bool) {
	var shown grid
	titles := make([]string, len(columns))
	for i, column := range columns {
		titles[i] = column.Title
		if widths[i] > 0 {
			shown.columns, shown.widths = append(shown.columns, column), append(shown.widths, widths[i])
		}
	}
	if len(shown.columns) == 0 {
		return
	}
	header := p.bands(columns, widths, titles, Faint)
	body, group := make([][]*band, len(rows)), ""
	for i, row := range rows {
		if columns[0].Groups && row[0] == group {
			row[0] = ""
		} else {
			group = row[0]
		}
		if grouped {
			row[1] = pad("", gutter) + row[1]
		}
		body[i] = p.bands(columns, widths, row, Plain)
	}
	shown.draw(slices.Concat(header, slices.Concat(body...)))

	p.writeBands(header)
	indent := min(widths[0], 4) + gutter
	for i, row := range rows {
		if grouped && row[0] != "" {
			p.write(p.styled(Bold, row[0]))
		}
		p.writeBands(body[i])
		for _, note := range notes[i] {
			p.hang(pad("", indent), indent, Faint, p.clean(note))
		}
	}
}

func (p *Printer) writeBands(bands []*band) {
	for _, b := range bands {
		for _, line := range b.lines {
			p.write(line)
		}
	}
}

// bands cuts and wraps the cells of a row, and divides it after each that is still too wide.
// A style other than Plain replaces the columns' own.
func (p *Printer) bands(columns []Column, widths []int, row []string, style Style) []*band {
	var bands []*band
	current := &band{}
	for i, column := range columns {
		if widths[i] == 0 {
			continue
		}
		lines := column.lines(row[i], widths[i])
		tooWide := slices.ContainsFunc(lines, func(line string) bool { return width(line) > widths[i] })
		for n, line := range lines {
			lines[n] = p.styled(cmp.Or(style, column.Style), line)
		}
		current.cells = append(current.cells, strings.Join(lines, "\n"))
		current.height = max(current.height, len(lines))
		if tooWide {
			bands = append(bands, current)
			current = &band{cells: make([]string, len(current.cells))}
		}
	}
	if current.height > 0 {
		bands = append(bands, current)
	}
	return bands
}

func (c Column) lines(cell string, limit int) []string {
	switch {
	case cell == "":
		return nil
	case c.Fit == Cut:
		return []string{cut(cell, limit)}
	case c.Fit == Wrap:
		return wrap(cell, limit)
	}
	return []string{cell}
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
