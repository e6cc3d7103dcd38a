package describe

import (
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/browse"
	"github.com/stackhist/hist/query/internal/remedy"
)

func (w *Writer) Hist(name string, arguments ...string) string {
	return w.Commands.Hist(name, arguments...)
}

func (w *Writer) Pulumi(arguments ...string) string {
	return w.Commands.Pulumi(w.Stack(), arguments...)
}

// DiffCommand returns the command that shows what a version changed.
func (w *Writer) DiffCommand(ordinal int) string { return w.Hist("diff", w.Label(ordinal)) }

// ExportCommand returns the command that prints a version in the form in which the stack's tool takes it back.
func (w *Writer) ExportCommand(ordinal int) string {
	if w.IsSST() {
		return w.Hist("export", w.Label(ordinal), "--checkpoint")
	}
	return w.Hist("export", w.Label(ordinal))
}

// LogCommand returns the command that shows what has happened to a resource.
func (w *Writer) LogCommand(id *index.Identity) string { return w.Hist("log", w.Argument(id)) }

// BlameCommand returns the command that lists a property's values, or all of a resource's.
func (w *Writer) BlameCommand(id *index.Identity, path string, flags ...string) string {
	arguments := []string{w.Argument(id)}
	if path != "" && path[0] != '-' {
		arguments = append(arguments, path)
	}
	return w.Hist("blame", append(arguments, flags...)...)
}

// BlameIfKnown is blame for a path that only a text or the engine's events may have had.
func (w *Writer) BlameIfKnown(id *index.Identity, path string, flags ...string) string {
	if !browse.HasValues(w.History, id, namedPathOf(path)) {
		path = ""
	}
	return w.BlameCommand(id, path, flags...)
}

func namedPathOf(text string) state.Path {
	if path, err := state.ParseNamedPath(text); err == nil && len(path) > 0 {
		return path
	}
	return state.Path{text}
}

// AdviseRepair adds the steps to a mended state.
func (w *Writer) AdviseRepair(t *Text, text string, flags ...string) {
	arguments := append([]string{"-o", "fixed.json"}, flags...)
	if w.Commands.FromFiles {
		t.Advise("Save the state as it is now.", w.Commands.Export(w.Stack(), "state.json"))
		arguments = append(arguments, "--state", "state.json", "--offline")
	}
	t.Advise(text, w.Hist("repair", arguments...))
}

// PrescribeRepair is AdviseRepair for a remedy.
func (w *Writer) PrescribeRepair(t *Text, r *remedy.Remedy, flags []string, arguments ...any) {
	w.AdviseRepair(t, r.Text(arguments...), flags...)
	t.Next[len(t.Next)-1].Remedy = r.ID
}

// ImportCommand returns the command that imports a cloud resource under the URN that it had.
func (w *Writer) ImportCommand(r *state.Resource, id string) string {
	arguments := []string{"import", r.URN.Type(), r.URN.Name(), id, "--protect=false", "--generate-code=false"}
	if r.Parent != "" && r.Parent.Type() != state.RootType {
		arguments = append(arguments, "--parent", "parent="+string(r.Parent))
	}
	if provider := r.Provider.URN(); provider != "" && !provider.IsDefaultProvider() {
		arguments = append(arguments, "--provider", "provider="+string(provider))
	}
	return w.Pulumi(arguments...)
}
