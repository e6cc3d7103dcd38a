package report

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"html/template"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

const (
	// perPack is how many resources' details the browser unpacks at a time.
	perPack = 32
	// mostDiffs is shared among the resources. Each keeps its newest, and at least leastDiffs.
	mostDiffs  = 150_000
	leastDiffs = 20
)

// picture is the history as columns of versions and rows of resources. assets/data.js declares
// the same types.
type picture struct {
	Columns   []column    `json:"columns"`
	Resources []*resource `json:"resources"`
	Bands     []band      `json:"bands"`
	PerPack   int         `json:"perPack"`
	// Selector ends a command about this stack.
	Selector string `json:"selector"`

	// first is the ordinal of the first column, and rows has the place of each resource by its number.
	first   int
	rows    map[int]int
	details []details
}

// run is the run that made a version.
type run struct {
	Version   string `json:"version"`
	Kind      string `json:"kind"`
	Operation string `json:"operation"`
	Failed    bool   `json:"failed,omitempty"`
	Time      string `json:"time,omitempty"`
	// By and Message are empty for a refresh, which only saw what had happened.
	By      string `json:"by,omitempty"`
	Message string `json:"message,omitempty"`
}

type column struct {
	run
	Gap    string   `json:"gap,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	Config []change `json:"config,omitempty"`
}

type resource struct {
	Name string `json:"name"`
	Type string `json:"type"`
	URN  string `json:"urn"`
	ID   string `json:"id,omitempty"`
	// Argument names it in a command.
	Argument string `json:"argument"`
	Earlier  bool   `json:"earlier,omitempty"`
	// Columns and Actions are its events, oldest first.
	Columns []int          `json:"columns"`
	Actions []query.Action `json:"actions"`
}

// band is the part of the picture that shows one group of findings.
type band struct {
	Kind     string  `json:"kind"`
	Tag      string  `json:"tag"`
	Tone     string  `json:"tone"`
	Title    string  `json:"title"`
	Findings []trace `json:"findings"`
}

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

func newPicture(h *query.History, o Options) (*picture, error) {
	t := text{o.Reveal}
	p := &picture{
		Columns: []column{}, Resources: []*resource{}, Bands: []band{}, PerPack: perPack,
		Selector: t.whole(words.Command(o.Selector...)), rows: map[int]int{},
	}
	drawn := map[string]bool{}
	err := h.Walk(o.Filter, func(r *query.Revision) error {
		p.first = r.Ordinal - len(p.Columns)
		p.Columns, drawn[t.clean(r.Version)] = append(p.Columns, t.column(r)), true
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = h.EachResource(o.Filter, func(r query.Resource) error {
		d := details{Diffs: map[int]cellDiff{}}
		d.setBlame(t, r.Blame, func(version string) bool { return drawn[version] })
		p.rows[r.Number] = len(p.Resources)
		p.Resources, p.details = append(p.Resources, t.resource(r)), append(p.details, d)
		return nil
	})
	if err != nil {
		return nil, err
	}
	kept := max(mostDiffs/max(len(p.Resources), 1), leastDiffs)
	return p, h.Walk(o.Filter, func(r *query.Revision) error {
		for _, e := range r.Events() {
			p.addEvent(r.Ordinal-p.first, e, t.diff(e.ResourceDiff), kept)
		}
		return nil
	})
}

func (p *picture) addEvent(column int, e query.ResourceEvent, shown cellDiff, kept int) {
	row := p.rows[e.Resource]
	r, diffs := p.Resources[row], p.details[row].Diffs
	r.Columns, r.Actions = append(r.Columns, column), append(r.Actions, e.Action)
	if diffs[column] = shown; len(r.Columns) > kept {
		delete(diffs, r.Columns[len(r.Columns)-kept-1])
	}
}

func (t text) run(u query.Update) run {
	shown := run{Version: t.clean(u.Version), Kind: t.clean(u.Kind), Operation: t.clean(u.Operation()), Failed: u.Result == "failed"}
	if !u.Time.IsZero() {
		shown.Time = u.Time.Format("2006-01-02 15:04")
	}
	if u.RanProgram() {
		shown.By = t.clean(words.Join(" ", u.ShortCommit(), cmp.Or(u.RequestedBy, u.Author)))
		shown.Message = t.clean(words.FirstLine(u.Message))
	}
	return shown
}

func (t text) column(r *query.Revision) column {
	c := column{run: t.run(r.Update), Gap: t.clean(r.Gap)}
	for _, note := range []string{r.CIRun, r.URL, words.After("pull request ", r.PullRequest)} {
		if note != "" {
			c.Notes = append(c.Notes, t.clean(note))
		}
	}
	if r.Provisional {
		c.Notes = append(c.Notes, "provisional: read while the stack was locked")
	}
	var omitted int
	if c.Config, omitted = t.changes(r.Config); omitted > 0 {
		c.Notes = append(c.Notes, words.Count(omitted, "config change")+" left out")
	}
	return c
}

func (t text) resource(r query.Resource) *resource {
	return &resource{
		Name: t.clean(r.URN.Name()), Type: t.clean(strings.TrimSpace(strings.TrimSuffix(r.URN.Short(), r.URN.Name()))),
		URN: t.clean(string(r.URN)), ID: t.clean(r.ID), Argument: t.whole(words.Command(r.Argument)), Earlier: r.Earlier,
		Columns: []int{}, Actions: []query.Action{},
	}
}

// addBands draws each group that shows in the picture, and notes which findings do.
func (p *picture) addBands(groups []group, marks map[string][]query.Mark) {
	for _, g := range groups {
		b := band{Kind: g.Kind, Tag: g.Tag, Tone: g.Tone, Title: g.Title}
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

// extent says how much the picture covers.
func (p *picture) extent() string {
	versions := words.Count(len(p.Columns), "version")
	if n := len(p.Columns); n > 0 {
		first, _, _ := strings.Cut(p.Columns[0].Time, " ")
		last, _, _ := strings.Cut(p.Columns[n-1].Time, " ")
		versions = words.Join(", ", versions, words.Join(" to ", slices.Compact([]string{first, last})...))
	}
	return words.Count(len(p.Resources), "resource") + " in " + versions
}

func (p *picture) pack() (overview template.HTML, packs []template.HTML, err error) {
	for some := range slices.Chunk(p.details, perPack) {
		packed, err := pack(some)
		if err != nil {
			return "", nil, err
		}
		packs = append(packs, packed)
	}
	overview, err = pack(p)
	return overview, packs, err
}

// pack returns a value as compressed JSON in base64, in which nothing is markup.
func pack[T *picture | []details](value T) (template.HTML, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(zipper).Encode(value), zipper.Close())
	return template.HTML(base64.StdEncoding.EncodeToString(packed.Bytes())), err
}
