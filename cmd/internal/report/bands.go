package report

import (
	"cmp"
	"strings"

	"github.com/stackhist/hist/query"
)

// band is the part of the picture that shows one group of findings. assets/data.js declares the same types.
type band struct {
	// Kind is for whoever reads the data. The scripts do not.
	Kind string `json:"kind"`
	// Look is how its marks are drawn. Word stands beside them, and Noun in the legend.
	Look     string  `json:"look"`
	Word     string  `json:"word"`
	Noun     string  `json:"noun"`
	Tag      string  `json:"tag"`
	Tone     string  `json:"tone"`
	Title    string  `json:"title"`
	Findings []trace `json:"findings"`
}

// looks has the kinds of finding that are not drawn as a block. The scripts know looks, and no kinds.
var looks = map[string]string{"flapping": "zigzag", "cascades": "chain", "drift": "triangle", "unfinished": "bar"}

type trace struct {
	ID      string `json:"id"`
	Summary string `json:"summary"`
	Path    string `json:"path,omitempty"`
	Marks   []mark `json:"marks"`
}

type mark struct {
	// Resource is -1 for the stack as a whole.
	Resource int  `json:"resource"`
	First    int  `json:"first"`
	Last     int  `json:"last"`
	Origin   bool `json:"origin,omitempty"`
}

// addBands draws each group that shows in the picture, and notes which findings do.
func (p *picture) addBands(groups []group, marks map[string][]query.Mark) {
	for _, g := range groups {
		names := query.WordsFor(g.Kind)
		b := band{
			Kind: g.Kind, Look: cmp.Or(looks[g.Kind], "block"), Word: strings.ToLower(names.Open), Noun: names.One,
			Tag: g.Tag, Tone: g.Tone, Title: g.Title,
		}
		if g.Tone == string(query.Info) {
			b.Title = "Harmless: " + b.Title
		}
		for _, f := range g.Findings {
			if visible := p.clip(marks[f.ID]); len(visible) > 0 {
				f.Drawn, b.Findings = true, append(b.Findings, trace{f.ID, f.Summary, f.Path, visible})
			}
		}
		if len(b.Findings) > 0 {
			p.Bands = append(p.Bands, b)
		}
	}
}

func (p *picture) clip(marks []query.Mark) []mark {
	var visible []mark
	for _, m := range marks {
		row, known := p.rows[m.Resource]
		if m.Resource == query.WholeStack {
			row, known = -1, true
		}
		if first, last := max(m.First-p.first, 0), min(m.Last-p.first, len(p.Columns)-1); known && first <= last {
			visible = append(visible, mark{row, first, last, m.Origin})
		}
	}
	return visible
}
