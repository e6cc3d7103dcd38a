package outputs

import (
	"fmt"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/remedy"
)

func (l *Loss) Describe(w *describe.Writer) describe.Text {
	e := l.Event
	t := describe.Text{Summary: fmt.Sprintf("%s lost the %s %s in %s",
		l.URN().Short(), words.Choose(len(l.Keys), "output", "outputs"), words.List(describe.KeyPaths(l.Keys), 4), w.VersionName(e.Ordinal))}
	t.Title = strings.TrimSuffix(t.Summary, " in "+w.VersionName(e.Ordinal))
	t.Cite("lost in", w.VersionLine(e.Ordinal))
	t.Cite("when", w.Doubt(e))
	for _, key := range lists.Head(l.Keys, 5) {
		path := state.Path{key}
		if before := w.Record(e.Before); path.Get(before.Side(diff.Outputs)) == state.UnknownMarker {
			t.Cite("last value", path.String()+" was unknown: an earlier run did not get to compute it")
		} else {
			t.Cite("last value", path.String()+" = "+describe.Brief(w.Mask.Property(before, diff.Outputs, path)))
		}
	}
	if l.Open && len(l.Missing) < len(l.Keys) {
		t.Cite("still gone", words.List(l.Missing, 4)+"; the rest came back")
	}
	t.Cite("read by", words.List(lists.Map(l.ReadingStacks, func(s index.Stack) string { return "stack " + s.String() }), 3))
	t.Cite("read by", describe.Names(l.Readers, 3))
	t.Cite("cause", words.After("probably the provider's upgrade to ", l.UpgradedTo))
	if l.CodeChanged {
		t.Cite("cause", "probably the dynamic provider's code, __provider, which changed in the same update")
	}
	if l.Restored != index.Never {
		t.Cite("restored in", w.OriginLine(l.Restored))
	}
	former := w.BlameCommand(l.Identity, "", "--at", w.Label(w.Previous(e.Ordinal)))
	switch {
	case l.CodeChanged && l.Open:
		t.Prescribe(remedy.RestoreOutputs, former)
	case l.CodeChanged:
		t.Advise("The next update loses them again, unless the provider's update method returns every output. See those that it had.", former)
	default:
		t.Advise("See all the outputs that it had.", former)
	}
	w.AdviseWritesOn(&t, e)
	return t
}
