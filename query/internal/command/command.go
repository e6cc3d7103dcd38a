// Package command builds the commands that hist suggests, quoted for a shell.
package command

import (
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/words"
)

// Builder knows how commands select one stack.
type Builder struct {
	// Selector selects the stack in the index, and BackendSelector in its backend.
	Selector, BackendSelector []string
	// OtherBackend is the stack's backend, if Pulumi is logged in to another.
	OtherBackend string
	// FromFiles is set for a history that no backend holds.
	FromFiles bool
}

// readsBackend are the commands that ingest first.
var readsBackend = []string{"ingest", "repair", "explain", "doctor"}

// Hist returns a hist command about the stack.
func (b Builder) Hist(name string, arguments ...string) string {
	selector := b.Selector
	if slices.Contains(readsBackend, name) && !slices.Contains(arguments, "--offline") {
		selector = b.BackendSelector
	}
	if b.FromFiles && name == "ingest" {
		selector = slices.Concat(selector, []string{"--from", "FILES"})
	}
	return words.Command(slices.Concat([]string{"hist", name}, arguments, selector)...)
}

// IngestOther returns the command that ingests another stack of the same backend.
func (b Builder) IngestOther(name index.StackName) string {
	if at := slices.Index(b.BackendSelector, "-s"); at >= 0 {
		b.BackendSelector = slices.Delete(slices.Clone(b.BackendSelector), at, at+2)
	}
	return b.Hist("ingest", name.String())
}

// Pulumi returns a Pulumi command about a stack. For one of SST's it returns that tool's, or "".
func (b Builder) Pulumi(stack index.Stack, arguments ...string) string {
	if IsSST(stack) {
		return sst(stack, arguments)
	}
	return b.pulumi(nil, stack, arguments)
}

// Record returns a Pulumi command under hist record, or "" for a stack of SST's.
func (b Builder) Record(stack index.Stack, arguments ...string) string {
	if IsSST(stack) {
		return ""
	}
	wrapper := []string{"hist", "record"}
	if at := slices.Index(b.Selector, "--index"); at >= 0 {
		wrapper = append(wrapper, b.Selector[at:at+2]...)
	}
	return b.pulumi(append(wrapper, "--"), stack, arguments)
}

func (b Builder) pulumi(wrapper []string, stack index.Stack, arguments []string) string {
	command := words.Command(slices.Concat(wrapper, []string{"pulumi"}, arguments, []string{"-s", stack.SourceName().Qualified()})...)
	if b.OtherBackend == "" {
		return command
	}
	return "PULUMI_BACKEND_URL=" + words.Command(b.OtherBackend) + " " + command
}

// Export returns the command that saves a stack's live state in a file.
func (b Builder) Export(stack index.Stack, file string) string {
	return b.Pulumi(stack, "stack", "export", "--file", file)
}
