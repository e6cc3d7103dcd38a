package query

import (
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/history"
)

// Filter narrows an answer. The zero value takes all that is normally shown.
type Filter struct {
	// Resource is a URN, an earlier URN, a name, a cloud id, or a unique part of one.
	Resource string
	// Since and Until are versions or commits, and are included.
	Since, Until string
	// Type is any part of a resource type.
	Type string
	// Provider is the name, id or package of a provider.
	Provider string
	// All adds what is normally left out as harmless or over.
	All bool
	// Brief lets an answer count, and not trace, thousands of replacements that are long over.
	Brief bool
	// Loose lets Since and Until be numbers that the stack lacks, as suits a question to many stacks.
	Loose bool
}

// String spells what a filter leaves out as a command line does. It is empty if that is nothing.
func (f Filter) String() string {
	var arguments []string
	if f.Resource != "" {
		arguments = []string{f.Resource}
	}
	for _, flag := range [][2]string{{"--since", f.Since}, {"--until", f.Until}, {"--type", f.Type}, {"--provider", f.Provider}} {
		if flag[1] != "" {
			arguments = append(arguments, flag[:]...)
		}
	}
	return words.Command(arguments...)
}

// NoMatchError says that no resource of a stack has ever had a Filter's Type or Provider, or that no
// update had its commit.
type NoMatchError = history.NoMatchError

func (h *History) scope(f Filter) (history.Scope, error) { return h.history.Scope(history.Filter(f)) }
