// Package report makes one HTML page of a stack's findings and history, and an overview of many.
//
// The findings are plain HTML. The picture, the diffs and the blames are computed here and packed
// into the page, and the script in assets only displays them.
package report

import (
	"bytes"
	"html/template"
	"slices"
	"time"

	"github.com/stackhist/hist/cmd/internal/layout"
	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

// Options say what goes into a report.
type Options struct {
	Filter query.Filter
	Reveal bool
	// Selector holds the arguments that select this stack, for the commands that the page suggests.
	Selector []string
	// InFleet is set for a page that lies beside an overview, to which it then links.
	InFleet bool
}

// page is what the template shows.
type page struct {
	frame
	Stack, Backend, Extent, Narrowed string
	// Indexed is zero if no ingest has run to its end.
	Indexed           time.Time
	Revealed, InFleet bool
	Verdict, Tone     string
	// Caution stands under a verdict that may not be the whole truth.
	Caution                            string
	Open, Accepted, Harmless, Resolved []group
	Notes                              []string
	// LeftOut and DiffsLeftOut say what found no room. InFull is the command that shows every finding.
	LeftOut, DiffsLeftOut, InFull string
	// Overview, Blames and Diffs are packed.
	Overview template.HTML
	Blames   []template.HTML
	Diffs    []diffPack
}

// Page returns the report on a history, and what an overview says of it.
func Page(h *query.History, o Options) ([]byte, layout.Standing, error) {
	// The picture comes first, so that the work on it is garbage before the findings need memory.
	pic, err := newPicture(h, o)
	if err != nil {
		return nil, layout.Standing{}, err
	}
	o.Filter.Brief = true
	d, err := h.Doctor(o.Filter)
	if err != nil {
		return nil, layout.Standing{}, err
	}
	t, stack := text{o.Reveal}, h.Stack()
	p := page{
		frame: reportFrame(), Stack: t.clean(stack.String()), Backend: t.clean(stack.Backend), Indexed: stack.IngestedAt.UTC(),
		Revealed: o.Reveal, InFleet: o.InFleet, Extent: pic.extent(), Narrowed: t.clean(o.Filter.String()), Notes: lists.Map(d.Notes, t.clean),
		DiffsLeftOut: pic.leftOut(), Blames: pic.blames, Diffs: pic.diffs,
	}
	p.InFull = words.Join(" ", "hist doctor --offline --all", p.Narrowed, pic.Selector)
	if len(d.Unexplained) > 0 {
		p.Notes = append(p.Notes, layout.Unexplained(d)+" See them with: "+words.Join(" ", "hist drift", pic.Selector))
	}
	p.setFindings(t, d)
	groups := slices.Concat(p.Open, p.Accepted, p.Harmless, p.Resolved)
	p.LeftOut = leftOut(groups, d.Untraced)
	pic.addBands(groups, h.Marks(d))
	if p.Overview, err = pack(pic); err != nil {
		return nil, layout.Standing{}, err
	}
	standing := layout.StandingOf(d, mostOfStack)
	standing.Stack, standing.Backend, standing.Indexed, standing.File = stack.String(), stack.Backend, p.Indexed, FileOf(stack)
	html, err := fill("page.html", p)
	return html, standing, err
}

// IsPage reports whether a file that starts with these bytes is a report or an overview.
func IsPage(start []byte) bool { return bytes.Contains(start, []byte(" · hist report</title>")) }

// text readies state text for the page. All of it must pass through here.
type text struct{ reveal bool }

// longestText is for names and sentences. Values are cut shorter.
const longestText = 2000

func (t text) whole(s string) string { return render.Clean(s, t.reveal) }

func (t text) clean(s string) string { return words.Shorten(t.whole(s), longestText) }
