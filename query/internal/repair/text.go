package repair

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query/internal/analysis/lost"
	"github.com/stackhist/hist/query/internal/describe"
)

// Writer words one repair.
type Writer struct {
	*describe.Writer
	Request
}

// again returns this request's command with more flags.
func (r Request) again(flags ...string) string {
	return words.Command(slices.Concat(r.Command, flags)...)
}

var prospects = map[Prospect]struct {
	one, many string
	names     int
}{
	CreatedIfDeclared: {"If the program still declares %s, it is created.", "If the program still declares %s, they are created.", 5},
	OldCopiesDeleted:  {"The old copy of %s is deleted.", "The old copies of %s are deleted.", 3},
	DeletedUnlessDeclared: {
		"The program has run without %s. Declare it again, or the next update deletes it in the cloud.",
		"The program has run without %s. Declare them again, or the next update deletes them in the cloud.", 5,
	},
	DroppedUnlessDeclared: {
		"The program has run without %s. Declare it again, or the next update takes it out of the state again.",
		"The program has run without %s. Declare them again, or the next update takes them out of the state again.", 5,
	},
	FollowsAnotherCopy: {
		"%s took an input from another copy of a resource, so it and its dependents may be updated or replaced.",
		"%s took inputs from another copy of a resource, so they and their dependents may be updated or replaced.", 5,
	},

	UpdatedByNewOutputs: {one: "The new outputs may then update or replace %s.", names: 3},
	WorkTakenUp:         {one: "The unfinished work on %s is taken up again.", names: 3},
	PlannedAgain:        {one: "What the interrupted run did not record for %s is planned again.", names: 3},
}

// String says what the next preview may show.
func (e Expectation) String() string {
	if e.Prospect == ReplacementResumes {
		return fmt.Sprintf("The interrupted replacement of %s may resume, and replace the %s that %s it.",
			e.URNs[0].Short(), words.Count(e.Users, "resource"), words.Choose(e.Users, "uses", "use"))
	}
	p := prospects[e.Prospect]
	names := describe.Names(e.URNs, p.names)
	if len(e.IDs) > 0 {
		names += " (" + words.List(e.IDs, p.names) + ")"
	}
	return fmt.Sprintf(words.Choose(len(e.URNs), p.one, cmp.Or(p.many, p.one)), names)
}

// Warnings says what the user should know before importing.
func (w Writer) Warnings(r *Result) []string {
	warnings := []string{}
	switch {
	case r.Unchecked && w.Given != nil:
		warnings = append(warnings, fmt.Sprintf("the live state was not read, so hist cannot tell whether %s is still current", w.Given.Name))
	case r.Unchecked:
		warnings = append(warnings, "the live state was not read, so the file is made from all of version "+
			w.Label(w.LastBefore(index.Never))+", the last that is indexed; an import loses whatever was done since")
	}
	if r.Unindexed > 0 {
		warnings = append(warnings, "the refresh also dropped "+words.Count(r.Unindexed, "resource")+" that a state edit had added since the version before, "+
			"so look for creations in the preview; --restore brings back what any earlier version holds")
	}
	if r.EarlierKey && r.State != nil {
		warnings = append(warnings, "the stack has got a new key along with its empty state, and the file has the earlier one: "+
			"use the passphrase or key from before the loss, and the stack's settings file from then")
	}
	if m := r.Mismatch; m != nil {
		what := w.Given.Name + " differs from " + newestKnown(m)
		if m.Staleness != NotStale {
			what = w.Given.Name + " is stale (" + w.staleness(m) + ")"
		}
		warnings = append(warnings, what+", and an import applies that too: "+mismatch(m))
	}
	if r.Locked {
		warnings = append(warnings, "the stack is locked, so a run may still be changing its state")
	}
	return warnings
}

// Refusal words an error of a repair that carries facts, and returns any other as it is.
func (w Writer) Refusal(err error) error {
	if m, stale := errors.AsType[*Mismatch](err); stale {
		return errs.Errorf("%s is stale: %s", w.Given.Name, w.staleness(m)).
			Hint("against %s, %s\nsave the current one, and give it with --state: %s\n--allow-stale goes on regardless", newestKnown(m), mismatch(m), w.Commands.Export(w.Stack(), "state.json"))
	}
	if e, hindered := errors.AsType[*CannotRestoreError](err); hindered {
		why := "it was " + w.cause(e.Old)
		if e.Old.isHindered() && e.Old.Hindrance != lost.MadeAgain {
			why = w.hindrance(e.Old)
		}
		return errs.Errorf("%s: %s cannot be put back: %s", e.Flag, e.Old.URN.Short(), why).
			Hint("leave the flag out to see the choices")
	}
	return err
}

func newestKnown(m *Mismatch) string {
	if m.Live {
		return "the live state"
	}
	return "the last indexed version"
}

func (w Writer) staleness(m *Mismatch) string {
	switch m.Staleness {
	case RunSince:
		return "a run has written the state since it was exported"
	case ImportSince:
		return "another state has been imported since it was exported"
	}
	return "it is version " + w.Label(m.Version)
}

func mismatch(m *Mismatch) string {
	return words.Join("; ",
		words.After("it lacks ", describe.Names(m.Lacks, 3)),
		words.After("it adds ", describe.Names(m.Adds, 3)),
		words.After("it changes ", describe.Names(m.Changes, 3)))
}

func (w Writer) hindrance(old *Relic) string {
	switch old.Hindrance {
	case lost.SecretsNotKept:
		return fmt.Sprintf("version %s was read with its secrets in plain text, which hist does not keep", w.Label(old.Held))
	case lost.InOtherStack:
		return fmt.Sprintf("%s of stack %s now has its object, and either stack could delete it for both", old.Elsewhere.URN.Short(), old.Elsewhere.Stack)
	case lost.KeyChanged:
		return fmt.Sprintf("the stack's secrets provider or passphrase has changed since %s, so Pulumi could not decrypt its secrets", w.Label(old.Held))
	}
	return old.InTheWay.URN.Short() + " now has its cloud id, and would be deleted along with it"
}

// citeLeaving says when and how an entry left the state.
func (w Writer) citeLeaving(t *describe.Text, old *Relic) {
	t.Cite("last seen", w.VersionLine(old.Held))
	t.Cite("cause", w.cause(old))
}

func mayBeOnPurpose(old *Relic) string {
	return "it is a cloud resource (id " + old.ID + "), and may have been removed on purpose"
}

func comparison(c Comparison) string {
	paths := words.List(c.Paths, 3)
	switch {
	case c.Likeness == SameConfig:
		return "it has the same package and configuration"
	case c.Likeness == OtherConfig:
		return "it differs in " + paths
	case c.Likeness == OtherSecrets:
		return "it differs in the secret " + paths
	case c.Likeness == UnreadConfig:
		return "whether its secret " + paths + " is the same cannot be read"
	case paths == "":
		return "there is nothing to compare it with"
	}
	return "its " + paths + " cannot be compared, being secret in only one of the two"
}

func whereabouts(twin Twin) string {
	switch {
	case twin.SameProvider:
		return "one provider has both, so they are probably the same object"
	case twin.SameObject():
		return "their providers have the same configuration, so they are probably the same object"
	case twin.Providers == nil:
		return "they have different providers, so they may be two objects"
	}
	return "they may be two objects, as the live one has another provider: " + comparison(*twin.Providers)
}

func citePending(t *describe.Text, p Pending) {
	for _, operation := range p.Operations {
		text := operation.Type + " " + operation.URN.Short()
		if operation.ID != "" {
			text += " (id " + operation.ID + ")"
		}
		t.Cite("pending", text)
	}
}

// adviseAdoption gives the command that takes in what a pending create made. Pulumi's own
// refresh --import-pending-creates does not put the resource into the state.
func (w Writer) adviseAdoption(t *describe.Text, p Pending) {
	for _, c := range p.Creations {
		switch {
		case c.InState:
			t.Advise("The state has "+c.URN.Short()+" already. "+
				"If its replacement was made, it is in the cloud unmanaged, and the next update makes another.", "")
		case w.IsSST():
			t.Advise("If "+c.URN.Short()+" exists in the cloud, adopt it: give it the option import, with its id, for one deploy. "+
				"Otherwise the next deploy creates it.", "")
		default:
			t.Advise("If "+c.URN.Short()+" exists in the cloud, adopt it after the import, with its id for ID. Otherwise the next update creates it.",
				w.ImportCommand(c.Resource, "ID"))
		}
	}
}
