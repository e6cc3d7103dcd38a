// Package report makes one HTML page of a stack's findings and history.
//
// The findings are plain HTML. The picture, the diffs and the blames are computed here and packed
// into the page, and the script in assets only displays them.
package report

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"time"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

//go:embed assets
var assets embed.FS

// The files of each kind are joined in this order, and the scripts share one scope.
var (
	styles  = []string{"page.css", "picture.css"}
	scripts = []string{"data.js", "dom.js", "rows.js", "lanes.js", "picture.js", "panel.js", "main.js"}
)

// Options say what goes into a report.
type Options struct {
	Filter query.Filter
	Reveal bool
	// Selector holds the arguments that select this stack, for the commands that the page suggests.
	Selector []string
}

// page is what the template shows.
type page struct {
	Stack, Backend, Extent, Narrowed string
	// Indexed is zero if no ingest has run to its end.
	Indexed       time.Time
	Revealed      bool
	Verdict, Tone string
	Open, Over    []group
	Notes         []string
	// Overview and Details are packed.
	Overview template.HTML
	Details  []template.HTML
	Policy   string
	Style    template.CSS
	Script   template.JS
}

// Page returns the report on a history.
func Page(h *query.History, o Options) ([]byte, error) {
	d, err := h.Doctor(o.Filter)
	if err != nil {
		return nil, err
	}
	t := text{o.Reveal}
	pic, err := newPicture(h, o)
	if err != nil {
		return nil, err
	}
	stack := h.Stack()
	p := page{
		Stack: t.clean(stack.String()), Backend: t.clean(stack.Backend), Indexed: stack.IngestedAt.UTC(), Revealed: o.Reveal,
		Extent: pic.extent(), Narrowed: t.clean(o.Filter.String()), Notes: lists.Map(d.Notes, t.clean),
	}
	p.setFindings(t, d)
	marks := h.Marks(d)
	pic.addBands(p.Open, marks)
	pic.addBands(p.Over, marks)
	if p.Overview, p.Details, err = pic.pack(); err != nil {
		return nil, err
	}
	return p.html()
}

// IsPage reports whether a file that starts with these bytes is a report.
func IsPage(start []byte) bool { return bytes.Contains(start, []byte(" · hist report</title>")) }

func (p page) html() ([]byte, error) {
	style, script := joined(styles), joined(scripts)
	p.Style, p.Script = template.CSS(style), template.JS(script)
	p.Policy = fmt.Sprintf("default-src 'none'; style-src '%s'; script-src '%s'; img-src data:; "+
		"base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'", digest(style), digest(script))
	layout, err := template.ParseFS(assets, "assets/page.html")
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = layout.Execute(&out, p)
	return out.Bytes(), err
}

func joined(names []string) []byte {
	var all []byte
	for _, name := range names {
		content, _ := assets.ReadFile("assets/" + name) // embedded, and every test of the page needs each
		all = append(all, content...)
	}
	// A browser drops the carriage returns of a Windows checkout before it checks the digest.
	return bytes.ReplaceAll(all, []byte("\r"), nil)
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// text readies state text for the page. All of it must pass through here.
type text struct{ reveal bool }

// longestText is for names and sentences. Values are cut shorter.
const longestText = 2000

func (t text) whole(s string) string { return render.Clean(s, t.reveal) }

func (t text) clean(s string) string { return words.Shorten(t.whole(s), longestText) }
