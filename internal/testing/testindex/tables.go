package testindex

import (
	"context"
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/stackhist/hist/internal/index"
)

// Tables returns all that a Reader tells of a stack, a line for each record. Two indexes of one
// history give the same text, however they were built: rows appear by content, not by number.
func Tables(dir index.Dir, stack index.Stack) (text string, err error) {
	err = index.View(context.Background(), dir, stack, func(r *index.Reader) error {
		text = describe(r)
		return nil
	})
	return text, err
}

func describe(r *index.Reader) string {
	var out strings.Builder
	content := func(row uint64) uint64 {
		if row == 0 {
			return 0
		}
		resource := r.Resource(row)
		return xxh3.Hash(fmt.Append(resource.AppendJSON(nil), resource.Secrets))
	}
	printEvents := func(events []index.Event) {
		for _, e := range events {
			e.Before, e.After = content(e.Before), content(e.After)
			fmt.Fprintf(&out, "  event %+v\n", e)
		}
	}
	providers := map[string]bool{"": true}
	for i, version := range r.Versions() {
		fmt.Fprintf(&out, "version %+v update %x\n", version, xxh3.Hash(r.Update(i).Original))
		printEvents(r.Events(i))
		snapshot := r.Snapshot(i)
		if snapshot == nil {
			continue
		}
		fmt.Fprintf(&out, "  state %x\n", xxh3.Hash(snapshot.Export()))
		for _, resource := range snapshot.Resources {
			if _, id := resource.Provider.Split(); !providers[id] {
				providers[id] = true
				fmt.Fprintf(&out, "  users of %s %+v\n", id, r.Users(id))
			}
		}
	}
	for _, identity := range r.Identities() {
		fmt.Fprintf(&out, "identity %+v\n", *identity)
		printEvents(r.Timeline(identity))
		for _, name := range identity.URNs {
			for _, namesake := range r.Named(name.Value) {
				fmt.Fprintf(&out, "  named %s: %d\n", name.Value, namesake.Number)
			}
		}
	}
	for _, episode := range append(r.Faults(), r.Unfinished()...) {
		fmt.Fprintf(&out, "episode %+v\n", *episode)
	}
	return out.String()
}

// Difference describes the first line in which two results of Tables differ, or returns "".
func Difference(got, want string) string {
	if got == want {
		return ""
	}
	a, b := strings.Split(got+"(end)", "\n"), strings.Split(want+"(end)", "\n")
	line := 0
	for a[line] == b[line] {
		line++
	}
	return fmt.Sprintf("line %d:\n got %s\nwant %s", line+1, a[line], b[line])
}

// Fact is what an index holds of one version. State and Update are digests, and 0 for what it lacks.
type Fact struct {
	Label         string
	Gap           index.Gap
	Provisional   bool
	State, Update uint64
}

// Facts returns each version's own content, which unlike its events does not depend on its neighbours.
func Facts(dir index.Dir, stack index.Stack) (facts []Fact, err error) {
	err = index.View(context.Background(), dir, stack, func(r *index.Reader) error {
		for i, version := range r.Versions() {
			fact := Fact{Label: version.Label, Gap: version.Gap, Provisional: version.Provisional}
			if snapshot := r.Snapshot(i); snapshot != nil {
				fact.State = xxh3.Hash(snapshot.Export())
			}
			if r.Entry(i).Described {
				fact.Update = xxh3.Hash(r.Update(i).Original)
			}
			facts = append(facts, fact)
		}
		r.RowsWhere(func([]byte) bool { return true }) // reads every row and part, as a search does
		return nil
	})
	return facts, err
}
