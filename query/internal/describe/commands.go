package describe

import (
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/browse"
)

func (w *Writer) hist(name string, arguments ...string) string {
	return w.Commands.Hist(name, arguments...)
}

func (w *Writer) pulumi(arguments ...string) string {
	return w.Commands.Pulumi(w.Stack(), arguments...)
}

// diff returns the command that shows what a version changed.
func (w *Writer) diff(ordinal int) string { return w.hist("diff", w.Label(ordinal)) }

// export returns the command that prints a version in the form in which the stack's tool takes it back.
func (w *Writer) export(ordinal int) string {
	if w.isSST() {
		return w.hist("export", w.Label(ordinal), "--checkpoint")
	}
	return w.hist("export", w.Label(ordinal))
}

// log returns the command that shows what has happened to a resource.
func (w *Writer) log(id *index.Identity) string { return w.hist("log", w.Argument(id)) }

// blame returns the command that lists a property's values, or all of a resource's.
func (w *Writer) blame(id *index.Identity, path string, flags ...string) string {
	arguments := []string{w.Argument(id)}
	if path != "" && path[0] != '-' {
		arguments = append(arguments, path)
	}
	return w.hist("blame", append(arguments, flags...)...)
}

// blameIfKnown is blame for a path that only a text or the engine's events may have had.
func (w *Writer) blameIfKnown(id *index.Identity, path string, flags ...string) string {
	if !browse.HasValues(w.History, id, state.PathOf(path)) {
		path = ""
	}
	return w.blame(id, path, flags...)
}

// adviseRepair adds the steps to a mended state.
func (w *Writer) adviseRepair(t *Text, text string) {
	if !w.Commands.FromFiles {
		t.advise(text, w.hist("repair", "-o", "fixed.json"))
		return
	}
	t.advise("Save the state as it is now.", w.Commands.Export(w.Stack(), "state.json"))
	t.advise(text, w.hist("repair", "-o", "fixed.json", "--state", "state.json", "--offline"))
}
