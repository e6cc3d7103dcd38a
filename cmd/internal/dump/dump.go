// Package dump writes a history as flat rows of JSON, one on a line, for SQL engines.
// docs/sql.md describes the columns.
package dump

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/query"
)

// The kinds of row.
const (
	Updates   = "updates"
	Changes   = "changes"
	Findings  = "findings"
	Providers = "providers"
	Reads     = "reads"
	Previews  = "previews"
	Steps     = "steps"
	Errors    = "errors"
)

// Kinds lists the kinds of row.
func Kinds() []string {
	return []string{Updates, Changes, Findings, Providers, Reads, Previews, Steps, Errors}
}

// Options say what goes into a dump.
type Options struct {
	Kinds  []string
	Filter query.Filter
	Reveal bool
}

// Write writes one stack's rows as it finds them. Each call of out.Write is one whole row.
func Write(out io.Writer, h *query.History, o Options) error {
	w := &writer{out: out, history: h, Options: o}
	for _, pass := range []struct {
		kinds []string
		write func() error
	}{
		{[]string{Findings}, w.findings},
		{[]string{Updates, Changes}, func() error { return h.Walk(o.Filter, w.revision) }},
		{[]string{Providers}, w.providers},
		{[]string{Reads}, w.reads},
		{[]string{Previews, Steps, Errors}, func() error { return h.EachEngineRun(o.Filter, w.engineRun) }},
	} {
		if !slices.ContainsFunc(pass.kinds, w.wants) {
			continue
		}
		if err := pass.write(); err != nil {
			return err
		}
	}
	return nil
}

type writer struct {
	out     io.Writer
	history *query.History
	Options
	// failed is the first error of write.
	failed error
}

func (w *writer) wants(kind string) bool { return slices.Contains(w.Kinds, kind) }

func (w *writer) head(kind, version string, ordinal int) head {
	stack := w.history.Stack()
	return head{render.Schema, kind, stack.Backend, stack.String(), version, ordinal + 1}
}

// write writes a row, if its kind is wanted and all has gone well so far.
func (w *writer) write(r row) {
	if w.failed != nil || !w.wants(r.rowType()) {
		return
	}
	var line []byte
	if line, w.failed = render.Line(r, w.Reveal); w.failed == nil {
		_, w.failed = w.out.Write(line)
	}
}

func (w *writer) revision(r *query.Revision) error {
	w.write(newUpdateRow(w.head(Updates, r.Version, r.Ordinal), r, w.history.Stack().IngestedAt))
	if w.failed != nil || !w.wants(Changes) {
		return w.failed
	}
	events := r.Events()
	if len(r.Config) > 0 {
		events = slices.Insert(events, 0, query.ResourceEvent{ResourceDiff: query.ResourceDiff{Action: query.Changed, Changes: r.Config}})
	}
	for _, e := range events {
		if err := w.event(r, e); err != nil {
			return err
		}
	}
	return nil
}

// event writes a row for each property that changed, or one without a property if none did.
func (w *writer) event(r *query.Revision, e query.ResourceEvent) error {
	shared, err := render.Line(newEventColumns(w.head(Changes, r.Version, r.Ordinal), r, e), w.Reveal)
	if err != nil {
		return err
	}
	for _, c := range orOneEmpty(e.Changes) {
		property, err := render.Line(propertyColumns{c.Side, c.Path, strings.Join(c.Cosmetic, ","), c.Unknown, c.EchoesInput, c.Inner, c.Bookkeeping}, w.Reveal)
		values, valuesErr := w.values(c)
		if err := errors.Join(err, valuesErr); err != nil {
			return err
		}
		if _, err := w.out.Write(joinObjects(shared, property, values)); err != nil {
			return err
		}
	}
	return nil
}

// values masks the strings inside each value, and not its JSON text, which a mask could break.
func (w *writer) values(c query.Change) ([]byte, error) {
	var texts [2]string
	for i, value := range []query.Value{c.Old, c.New} {
		if value.IsZero() {
			continue
		}
		line, err := render.Line(value, w.Reveal)
		if err != nil {
			return nil, err
		}
		texts[i] = string(bytes.TrimSpace(line))
	}
	return render.Line(valueColumns{texts[0], texts[1]}, true)
}

// joinObjects makes one line of several, each of which holds an object.
func joinObjects(lines ...[]byte) []byte {
	for i, line := range lines {
		lines[i] = line[len("{") : len(line)-len("}\n")]
	}
	return slices.Concat([]byte("{"), bytes.Join(lines, []byte(",")), []byte("}\n"))
}

// orOneEmpty keeps a row for something that has no parts.
func orOneEmpty[T any](parts []T) []T {
	if len(parts) == 0 {
		return make([]T, 1)
	}
	return parts
}
