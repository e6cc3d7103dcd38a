package render

import (
	"slices"

	"github.com/stackhist/hist/cmd/internal/layout"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// Show prints a finding, some versions or a resource.
func (p *Printer) Show(shown *query.Shown) {
	o := layout.Of(shown.Diagnosis)
	if shown.Finding != nil {
		p.showFinding(o.Find(shown.Findings[0]))
		return
	}
	for _, v := range shown.Versions {
		p.showVersion(v)
	}
	if shown.Resource != nil {
		p.blameHead(shown.Resource.Blame)
	}
	isShown := map[string]bool{}
	for _, e := range shown.Findings {
		isShown[e.ID] = true
	}
	if items := lists.Where(o.All(), func(item layout.Item) bool { return isShown[item.ID] }); len(items) > 0 {
		p.Heading(Plain, "", "Findings")
		p.headlines(lists.Map(items, layout.Item.Headline))
	}
	if r := shown.Resource; r != nil {
		p.Heading(Plain, "", "History")
		p.lifeInBrief(r.Versions)
		p.Heading(Plain, "", "Properties, under the version that last changed them")
		p.blameBody(r.Blame)
	}
}

func (p *Printer) showFinding(item layout.Item) {
	h := item.Headline()
	p.Line(statusStyles[h.Status], words.Join(", ", h.ID, h.Status, words.After("first seen in ", h.Version)))
	p.item(item)
	if item.EchoOf != "" {
		p.Fields(Field{"cause", "This follows from another finding.", p.Command("show", item.EchoOf)})
	}
	// A cascade's tree has already shown its replacements.
	if echoes := lists.Where(item.Echoes, func(e query.Entry) bool { return e.Kind != "replacements" }); len(echoes) > 0 {
		p.Heading(Plain, "", "It led to")
		p.headlines(lists.Map(echoes, func(e query.Entry) layout.Headline { return layout.Item{Entry: e}.Headline() }))
	}
}

func (p *Printer) showVersion(v query.ShownVersion) {
	p.Heading(Yellow, "v"+v.Version, words.Join("  ", v.Operation(), when(v.Update)))
	fields := []Field{{Label: "run by", Text: v.RequestedBy}, {Label: "run", Text: v.CIRun}, {Label: "run", Text: v.URL}}
	if v.RanProgram() {
		commit := words.Join(" on ", v.Commit, v.Branch)
		if v.Dirty {
			commit = words.Join(", ", commit, "with uncommitted changes")
		}
		fields = append(fields, Field{Label: "commit", Text: commit}, Field{Label: "author", Text: v.Author},
			Field{Label: "message", Text: words.FirstLine(v.Message)}, Field{Label: "review", Text: v.PullRequestNote()})
	}
	p.Fields(append(fields, Field{Label: "state", Text: words.After("not in the index: ", v.Gap)})...)
	if v.Diff != nil {
		p.differences(v.Diff)
	}
}

// lifeInBrief gives a line to each of the newest versions that did something to a resource.
func (p *Printer) lifeInBrief(versions []query.LogEntry) {
	shown := versions
	if !p.All {
		shown = lists.Head(versions, mostQuiet)
	}
	p.Table([]Column{
		{Title: "VER", Style: Bold},
		{Title: "TIME (UTC)"},
		{Title: "RUN", Fit: Wrap, Least: 12},
		{Title: "BY", Fit: Cut, Least: 12, Optional: true},
		{Title: "WHAT", Fit: Cut, Least: 24},
	}, lists.Map(shown, func(v query.LogEntry) []string {
		paths := lists.Map(layout.Telling(v.Resource.Changes), layout.Name)
		by := who(v.Update)
		if !v.RanProgram() || v.AfterGap {
			by = ""
		}
		return []string{v.Version, moment(v.Time), v.Operation(), by, words.Join(": ", p.action(*v.Resource), words.List(paths, 3))}
	}))
	p.folded(len(versions) - len(shown))
}

// item prints a finding of any kind in full.
func (p *Printer) item(item layout.Item) {
	rows, fields := p.particulars(item.Result)
	p.inFull(item.Kind, item.Finding, rows, fields)
}

// itemWithin shortens a finding until it has no more than so many lines. What to do about it is never cut.
func (p *Printer) itemWithin(item layout.Item, room int) {
	const leastRows = 6
	rows, fields := p.particulars(item.Result)
	draw := func(p *Printer) { p.inFull(item.Kind, item.Finding, rows, fields) }
	if len(rows)+len(fields) > room || p.height(p.apart(draw)) > room {
		rows, fields = lists.Head(rows, max(room, 0)), lists.Head(fields, max(room, 0))
		draw = func(p *Printer) {
			p.inFull(item.Kind, item.Finding, rows, append(slices.Clip(fields), Field{Label: "the rest", Command: p.Command("show", item.ID)}))
		}
	}
	for len(rows)+len(fields) > 0 && p.height(p.apart(draw)) > room {
		if len(rows) > leastRows || len(fields) == 0 {
			rows = rows[:len(rows)-1]
		} else {
			fields = fields[:len(fields)-1]
		}
	}
	draw(p)
}
