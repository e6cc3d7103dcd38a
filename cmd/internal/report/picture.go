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

// perPack is how many blames the browser unpacks at a time.
const perPack = 32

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
	first int
	rows  map[int]int
	// blames and diffs are packed apart, so that the browser unpacks only those that are asked for.
	blames []template.HTML
	diffs  []diffPack
}

// run is the run that made a version.
type run struct {
	Version   string `json:"version"`
	Kind      string `json:"kind"`
	Operation string `json:"operation"`
	Failed    bool   `json:"failed,omitempty"`
	Time      string `json:"time,omitempty"`
	// TimeNote follows the time.
	TimeNote string `json:"timeNote,omitempty"`
	// By and Message are empty for a refresh, which only saw what had happened.
	By      string `json:"by,omitempty"`
	Message string `json:"message,omitempty"`
	// AfterGap is set if what shows here may be the work of a version whose state is missing.
	AfterGap bool `json:"afterGap,omitempty"`
}

type column struct {
	run
	Gap    string   `json:"gap,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	Config []change `json:"config,omitempty"`
	// OldCopies counts those that left the state.
	OldCopies int `json:"oldCopies,omitempty"`
}

type resource struct {
	Name string `json:"name"`
	Type string `json:"type"`
	URN  string `json:"urn"`
	ID   string `json:"id,omitempty"`
	// Formerly holds the URNs that it has had before.
	Formerly []string `json:"formerly,omitempty"`
	// Argument names it in a command.
	Argument string `json:"argument"`
	Earlier  bool   `json:"earlier,omitempty"`
	// Columns and Actions are its events, oldest first.
	Columns []int          `json:"columns"`
	Actions []query.Action `json:"actions"`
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
	if err := p.addResources(t, h, o.Filter, drawn); err != nil {
		return nil, err
	}
	return p, p.addEvents(t, h, o.Filter)
}

func (p *picture) addResources(t text, h *query.History, f query.Filter, drawn map[string]bool) error {
	var waiting []blame
	flush := func() error {
		packed, err := pack(waiting)
		p.blames, waiting = append(p.blames, packed), nil
		return err
	}
	err := h.EachResource(f, func(r query.Resource) error {
		p.rows[r.Number] = len(p.Resources)
		p.Resources, waiting = append(p.Resources, t.resource(r)), append(waiting, t.blame(r.Blame, drawn))
		if len(waiting) < perPack {
			return nil
		}
		return flush()
	})
	if err != nil || len(waiting) == 0 {
		return err
	}
	return flush()
}

func (p *picture) addEvents(t text, h *query.History, f query.Filter) error {
	store := diffStore{room: roomForDiffs}
	err := h.Walk(f, func(revision *query.Revision) error {
		gone, err := t.oldCopiesGone(h, revision, f)
		if err != nil {
			return err
		}
		column, diffs := revision.Ordinal-p.first, map[int]cellDiff{}
		p.Columns[column].OldCopies = len(gone)
		for _, e := range revision.Events() {
			row := p.rows[e.Resource]
			r := p.Resources[row]
			r.Columns, r.Actions = append(r.Columns, column), append(r.Actions, actionOf(e.ResourceDiff))
			if e.RenamedFrom != "" {
				r.Formerly = append(r.Formerly, t.clean(string(e.RenamedFrom)))
			}
			diffs[row] = t.diff(e.ResourceDiff)
		}
		return store.add(versionDiff{diffs, gone})
	})
	if err != nil {
		return err
	}
	err = store.flush()
	p.diffs = store.packs
	return err
}

func (t text) run(u query.Update) run {
	shown := run{
		Version: t.clean(u.Version), Kind: t.clean(u.Kind), Operation: t.clean(u.Operation()),
		Failed: u.Result == "failed", AfterGap: u.AfterGap,
	}
	if !u.Time.IsZero() {
		shown.Time = u.Time.Format("2006-01-02 15:04")
	}
	if u.TimeOfFile {
		shown.TimeNote = " " + query.ByFileTime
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
	if c.Config, omitted = t.changes(r.Config, mostChanges); omitted > 0 {
		c.Notes = append(c.Notes, words.Count(omitted, "config change")+" left out")
	}
	return c
}

func (t text) resource(r query.Resource) *resource {
	return &resource{
		Name: t.clean(r.URN.Name()), Type: t.typeOf(r.URN), URN: t.clean(string(r.URN)), ID: t.clean(r.ID),
		Argument: t.whole(words.Command(r.Argument)), Earlier: r.Earlier,
		Columns: []int{}, Actions: []query.Action{},
	}
}

func (t text) typeOf(urn query.URN) string {
	return t.clean(strings.TrimSpace(strings.TrimSuffix(urn.Short(), urn.Name())))
}

// leftOut says which diffs found no room, if any.
func (p *picture) leftOut() string {
	if len(p.diffs) == 0 || p.diffs[0].First == 0 {
		return ""
	}
	last := p.Columns[p.diffs[0].First-1].Version
	return "To keep this page small, it has the marks but not the diffs up to version " + last +
		". A report with --until " + last + " goes on from there."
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

// pack returns a value as compressed JSON in base64, in which nothing is markup.
func pack[T *picture | []blame | []versionDiff](value T) (template.HTML, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(zipper).Encode(value), zipper.Close())
	return template.HTML(base64.StdEncoding.EncodeToString(packed.Bytes())), err
}
