package render

import (
	"errors"
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"
)

// band is a row of a table, or a part of one. A cell that is wider than its column ends its band,
// and the rest of the row goes in the next.
type band struct {
	// cells may have several lines. There are fewer than columns if the last one is too wide.
	cells  []string
	height int
	// lines are the band as it was drawn.
	lines []string
}

// grid is the columns that a table shows.
type grid struct {
	columns []Column
	widths  []int
}

// draw has tablewriter lay out the bands. It knows no cell that runs past its column, so bands
// that end in one are tables of their own, with that column as the last.
func (g grid) draw(bands []*band) {
	byLength := map[int][]*band{}
	for _, b := range bands {
		byLength[len(b.cells)] = append(byLength[len(b.cells)], b)
	}
	for length, alike := range byLength {
		// In batches, since one very long cell pads all others of its column.
		for batch := range slices.Chunk(alike, 200) {
			grid{g.columns[:length], g.widths[:length]}.drawTable(batch)
		}
	}
}

func (g grid) drawTable(bands []*band) {
	// tablewriter shortens what exceeds a width that it is given. So it is given none, and a first
	// row holds the columns open.
	var ruler []string
	var alignment tw.Alignment
	for i, column := range g.columns {
		ruler, alignment = append(ruler, strings.Repeat("-", g.widths[i])), append(alignment, tw.AlignLeft)
		if column.Right {
			alignment[i] = tw.AlignRight
		}
	}
	rows := [][]string{ruler}
	for _, b := range bands {
		rows = append(rows, b.cells)
	}

	var out strings.Builder
	table := tablewriter.NewTable(&out,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders:  tw.BorderNone,
			Symbols:  tw.NewSymbolCustom("gutter").WithColumn(strings.Repeat(" ", gutter)),
			Settings: tw.Settings{Lines: tw.LinesNone, Separators: tw.Separators{BetweenColumns: tw.On}},
		})),
		tablewriter.WithPadding(tw.PaddingNone),
		tablewriter.WithAlignment(alignment),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithTrimSpace(tw.Off),
		tablewriter.WithTrimLine(tw.Off),
		tablewriter.WithEastAsian(tw.Off),
	)
	if err := errors.Join(table.Bulk(rows), table.Render()); err != nil {
		panic(err) // rows of strings, written to memory
	}
	lines := strings.Split(out.String(), "\n")[1:]
	for _, b := range bands {
		b.lines, lines = lines[:b.height], lines[b.height:]
	}
}
