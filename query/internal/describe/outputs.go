package describe

import (
	"fmt"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/outputs"
)

// KeyPaths spells top-level properties as paths.
func KeyPaths(keys []string) []string {
	return lists.Map(keys, func(key string) string { return state.Path{key}.String() })
}

func (w *Writer) lostOutputs(l *outputs.Loss) Text {
	e := l.Event
	t := Text{Summary: fmt.Sprintf("%s lost the %s %s in %s",
		l.URN().Short(), words.Choose(len(l.Keys), "output", "outputs"), words.List(KeyPaths(l.Keys), 4), w.Label(e.Ordinal))}
	t.cite("lost in", w.version(e.Ordinal))
	t.cite("when", w.Doubt(e))
	for _, key := range lists.Head(l.Keys, 5) {
		path := state.Path{key}
		if before := w.Record(e.Before); path.Get(before.Side(diff.Outputs)) == state.UnknownMarker {
			t.cite("last value", path.String()+" was unknown: an earlier run did not get to compute it")
		} else {
			t.cite("last value", path.String()+" = "+brief(w.Mask.Property(before, diff.Outputs, path)))
		}
	}
	if l.Open && len(l.Missing) < len(l.Keys) {
		t.cite("still gone", words.List(l.Missing, 4)+"; the rest came back")
	}
	t.cite("read by", words.List(lists.Map(l.ReadingStacks, func(s index.Stack) string { return "stack " + s.String() }), 3))
	t.cite("read by", shortNames(l.Readers, 3))
	t.cite("cause", words.After("probably the provider's upgrade to ", l.UpgradedTo))
	if l.CodeChanged {
		t.cite("cause", "probably the dynamic provider's code, __provider, which changed in the same update")
	}
	if l.Restored != index.Never {
		t.cite("restored in", w.origin(l.Restored))
	}
	former := w.blame(l.Identity, "", "--at", w.Label(w.Previous(e.Ordinal)))
	switch {
	case l.CodeChanged && l.Open:
		t.prescribe(restoreOutputs, former)
	case l.CodeChanged:
		t.advise("The next update loses them again, unless the provider's update method returns every output. See those that it had.", former)
	default:
		t.advise("See all the outputs that it had.", former)
	}
	w.adviseWritesOn(&t, e)
	return t
}
