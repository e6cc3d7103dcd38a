package query

import (
	"context"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/team"
	"github.com/stackhist/hist/query/internal/command"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/fleet"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/review"
	"github.com/stackhist/hist/query/internal/safe"
)

// URN is a resource's name in a state. It is a string with the methods Name, Type and Short.
type URN = state.URN

// Options adjust how answers are worded.
type Options struct {
	// Reveal lifts the mask from credentials that nobody marked as secret.
	Reveal bool
	// Comment also masks what looks random and is no id of the stack, for a comment on a pull request.
	Comment bool
	// Selector holds the arguments that select this stack in the commands that findings suggest, and
	// BackendSelector those for the commands that read its backend.
	Selector, BackendSelector []string
	// OtherBackend is the stack's backend, if Pulumi is logged in to another. Pulumi commands then
	// name it, so that they cannot reach a namesake there.
	OtherBackend string
	// FromFiles is set for a history that no backend holds. Commands then name files in its place.
	FromFiles bool
	// Isolated keeps a history from looking into the other stacks of the index.
	Isolated bool
	// Indexed spares listing the stacks of the index again, if the caller has them.
	Indexed []index.Stack
	// Team has a team's own facts about providers, and what it has accepted. It may be nil.
	Team *team.File
	// Checkout is that of the program, by which a review finds a stale branch. It may be nil.
	Checkout review.Checkout
	// NeighboursUnknown says why the index may lack stacks that read this one's outputs.
	NeighboursUnknown string
	// Shared spares the reviews of many stacks from each opening all the others. It may be nil.
	Shared *Shared
}

// Shared is what one review has learnt of the other stacks of an index. The zero value is ready.
type Shared struct{ neighbours fleet.Neighbours }

// Command returns a hist command about the stack that the options select, quoted for a shell.
func (o Options) Command(name string, arguments ...string) string {
	return o.commands().Hist(name, arguments...)
}

// Pulumi returns a Pulumi command about a stack, quoted for a shell.
func (o Options) Pulumi(stack index.Stack, arguments ...string) string {
	return o.commands().Pulumi(stack, arguments...)
}

func (o Options) commands() command.Builder {
	return command.Builder{Selector: o.Selector, BackendSelector: o.BackendSelector, OtherBackend: o.OtherBackend, FromFiles: o.FromFiles}
}

// History is one stack's indexed history. It is valid only during the [Read] that made it, and
// only in that goroutine.
type History struct {
	history *history.History
	mask    safe.Mask
	words   *describe.Writer
	options Options
}

// Read calls ask with a stack's history. A damaged index ends the call with an error.
func Read(ctx context.Context, dir index.Dir, stack index.Stack, options Options, ask func(*History) error) error {
	reading := history.Options{Commands: options.commands(), Isolated: options.Isolated, Indexed: options.Indexed}
	if options.Team != nil {
		reading.Facts = options.Team.Table()
	}
	return history.Read(ctx, dir, stack, reading, func(t *history.History) error {
		mask := safe.New(t, options.Reveal, options.Comment)
		mask.Facts = t.Facts
		return ask(&History{t, mask, &describe.Writer{History: t, Mask: mask}, options})
	})
}

// Stack returns the stack's label.
func (h *History) Stack() index.Stack { return h.history.Stack() }

// Gaps returns a sentence for each way in which states are missing from the index.
func (h *History) Gaps() []string { return h.words.Gaps() }

// NewestMissing reports whether the index lacks the newest state that is known to exist. No answer
// then says how things stand.
func (h *History) NewestMissing() bool { return h.history.NewestMissing() }

// IsVersion reports whether text has the form of a version: a label such as 7, v7 or 6+1, latest,
// latest~2, a date or time in UTC, or an age such as 7d.
func IsVersion(text string) bool { return history.IsVersion(text) }

// Version returns the label of the version that text names. Of a time, that is the last one up to then.
func (h *History) Version(text string) (string, error) {
	ordinal, err := h.history.Version(text)
	if err != nil {
		return "", err
	}
	return h.label(ordinal), nil
}

// ResourceNames returns, for each resource that the stack has had, the shortest text that names it.
func (h *History) ResourceNames() []string {
	return lists.Map(h.history.AllIdentities(), h.history.Argument)
}

func (h *History) label(ordinal int) string { return h.history.Label(ordinal) }

// labelOrNil is for the end of something that may not have ended.
func (h *History) labelOrNil(ordinal int) *string {
	if ordinal == index.Never {
		return nil
	}
	label := h.label(ordinal)
	return &label
}
