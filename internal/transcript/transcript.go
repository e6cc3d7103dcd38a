// Package transcript reads what the Pulumi CLI printed: errors, the tree table, progress lines,
// --diff, --json and event logs, in any mix, and through what terminals, CI systems and chats do
// to text. It reports what the text says and knows nothing of any history.
//
// Every string in a Transcript is untrusted, and a message or value may hold a credential that
// nobody marked as secret.
package transcript

import "github.com/stackhist/hist/internal/state"

// Transcript is what one text says. Each fact appears once, however often it was printed.
type Transcript struct {
	// Stacks are the stacks that the text names, those of its runs first. Org and Project are
	// empty where the text does not give them.
	Stacks []state.StackName
	// RootNames are names of root resources, "<project>-<stack>". They may be the only hint of
	// the stack, and cannot be split, since both parts may hold dashes.
	RootNames []string

	Runs        []Run
	Faults      []Fault
	Pending     []Pending
	Diagnostics []Diagnostic
	Problems    []Problem

	// FaultOnRead is set if Pulumi met the faults in a state that it read, and did not write them.
	FaultOnRead bool

	// UnreadCount counts the lines that look like steps or properties and were not understood.
	UnreadCount int
	// UnreadStep names the first of them that may be or hide a step. It holds no value of a property.
	UnreadStep string
}

// Empty reports whether nothing in the text was recognised.
func (t *Transcript) Empty() bool {
	return !t.NamesStack() && len(t.Runs)+len(t.Faults)+len(t.Pending)+len(t.Diagnostics)+len(t.Problems)+t.UnreadCount == 0
}

// Steps returns the steps of all runs, in order.
func (t *Transcript) Steps() []Step {
	var steps []Step
	for _, run := range t.Runs {
		steps = append(steps, run.Steps...)
	}
	return steps
}

// Run is one section of output. The log of `pulumi up` has two: the preview, then the update.
type Run struct {
	Kind string // "update", "refresh", "destroy" or "import"; empty if no header says
	// Preview is also set when the text does not show that anything was carried out.
	Preview bool
	Stack   state.StackName
	Version string // the update's number, from a link to the console
	Failed  bool
	Steps   []Step
	Counts  map[state.Op]int // Pulumi's own summary; nil if there is none
	// Ended is set if Pulumi's summary or last event is there. Without it, the run was killed or
	// failed early, or the text is cut off.
	Ended bool
	Form  Form
	// Config is the stack's, with a key such as "aws:region". Only --json and engine events tell.
	Config map[string]string
	// Missing is how many more steps the summary counts than were read. A table has one row for
	// resources that differ only in their parents, so all but one of those are missing.
	Missing int
}

// Form is a way in which Pulumi prints a run. Each hides something, but for engine events.
type Form int

const (
	// Table is the tree or the progress lines, which have no values.
	Table Form = iota
	Diff
	// JSON is what --json prints, and StepList what sst diff --json does, which has no summary.
	JSON
	StepList
	// Result is what --output json prints, which may be a summary alone.
	Result
	Events
)

// Step is what one run does to one resource. A resource can have several: a refresh and an update,
// an import and an update, or an update and the deletion of an old copy.
type Step struct {
	Resource
	// ID is the resource's cloud id before the step, where the text has it.
	ID string
	Op state.Op
	// Refresh marks what a refresh found: state.OpSame for nothing, state.OpUpdate for a difference and
	// state.OpDelete for a resource that is gone.
	Refresh bool
	Failed  bool
	// Unfinished marks a step that began, and whose end the text does not show. --diff shows the
	// end of no step, so in a run that has not Ended it marks them all.
	Unfinished bool
	// Retained means that the old resource stays in the cloud.
	Retained bool
	// Order is that of a replacement. The table on a terminal and a plain --diff do not tell.
	Order state.Order
	// Provider is the one that the resource has after the step. Only JSON tells.
	Provider state.ProviderRef
	// ReplaceKeys are what forces a replacement: paths, or the engine's own keys, such as
	// "provider". Only JSON tells.
	ReplaceKeys []string

	// Inputs and Outputs are nil where the text has no values. A refresh in --diff has only Outputs,
	// and those of the root resource are the stack's. Where an update ran steps in parallel, --diff
	// may print the outputs of one below another.
	Inputs, Outputs *Picture
	// Changes name what changed, and are all that a table has. Only JSON may go below the top level. For
	// a replacement, --diff also lists the old outputs as deleted, and nothing tells them apart.
	Changes []Change
	// Options are changed resource options, which Pulumi lists among the properties.
	Options []Option
}

// Option is a resource option that a step changes.
type Option string

const (
	OptionProvider Option = "provider"
	OptionProtect  Option = "protect"
	OptionTaint    Option = "taint"
	OptionTrigger  Option = "replacementTrigger"
)

// ChangeKind says whether a property came, went or took another value.
type ChangeKind string

const (
	Added   ChangeKind = "add"
	Deleted ChangeKind = "delete"
	Updated ChangeKind = "update"
)

// Change names a changed property. Its values are in the step's pictures.
type Change struct {
	Path string // in Pulumi's property-path syntax
	Kind ChangeKind
}

// FaultKind names the rule of Pulumi's integrity check that a state breaks.
type FaultKind string

const (
	FaultProvider           FaultKind = "provider"
	FaultParent             FaultKind = "parent"
	FaultDependency         FaultKind = "dependency"
	FaultPropertyDependency FaultKind = "propertyDependency"
	FaultDeletedWith        FaultKind = "deletedWith"
	FaultReplaceWith        FaultKind = "replaceWith"
	FaultDuplicate          FaultKind = "duplicate"
	FaultProviderReference  FaultKind = "providerReference" // the reference does not parse
	FaultProviderURN        FaultKind = "providerURN"       // nothing can refer to this provider
	FaultComponentID        FaultKind = "componentID"
	FaultMissingType        FaultKind = "missingType"
	FaultMissingURN         FaultKind = "missingURN"
	FaultMagic              FaultKind = "magic"
	FaultSnippet            FaultKind = "snippet"
	FaultExtension          FaultKind = "extension" // Target is the extension's key, or its start
)

// Fault is an integrity error. Pulumi reports only the first of a state's faults. Its URNs may be
// shortened: compare them with Matches and MatchesTarget.
type Fault struct {
	Kind   FaultKind
	URN    string // of the resource at fault, if the message names one
	Target string // the URN that it refers to; for FaultProvider, "<URN>::<id>"
}

// Pending is an operation that an interrupted run left unfinished.
type Pending struct {
	URN       string
	Operation string // "creating", "updating", "deleting", "reading" or "importing"
}

// Diagnostic is an error that Pulumi reported. Resource is zero if it belongs to none.
type Diagnostic struct {
	Resource
	Message string // without "error: ", indentation and blank lines
	// Problem is set if the error is a lock or of a kind that only a Diagnostic has.
	Problem *Problem
}

// ProblemKind names a known error other than an integrity error.
type ProblemKind string

const (
	StackLocked   ProblemKind = "locked"
	MissingOutput ProblemKind = "missingOutput" // Stack lacks Output, which a StackReference asks for
	MissingStack  ProblemKind = "missingStack"  // Stack does not exist
	Protected     ProblemKind = "protected"     // URN cannot be deleted or replaced
	DuplicateName ProblemKind = "duplicateName" // the program, not the state, has URN twice
)

// These kinds are found only in a Diagnostic.
const (
	AlreadyExists      ProblemKind = "alreadyExists"      // in the cloud
	CredentialsRefused ProblemKind = "credentialsRefused" // a provider's; not a lack of permission
	ClusterUnreachable ProblemKind = "clusterUnreachable"
	MissingPlugin      ProblemKind = "missingPlugin"
	CannotDecrypt      ProblemKind = "cannotDecrypt"
	ApplyConflict      ProblemKind = "applyConflict"    // of Kubernetes's server-side apply
	ChangedMeanwhile   ProblemKind = "changedMeanwhile" // the object is not the version that an update was made for
	ReleaseBusy        ProblemKind = "releaseBusy"      // Helm holds a release as pending
)

// Problem is a known error other than an integrity error.
type Problem struct {
	Kind          ProblemKind
	URN           string
	Stack, Output string
	Holder, Since string // of a lock, if the message says: "user@host (pid 1)" and a time

	// The rest is set only in a Diagnostic. Resource is the diagnostic's own or, where that is none
	// or the stack, one whose URN is in the message.
	Resource Resource
	Provider string // the URN of a provider that the message names

	Package, Version string // of a missing plugin, such as "aws" and "6.70.0"
	Conflicts        []Conflict
}

// Conflict is a field that another manager owns.
type Conflict struct {
	Manager string
	Field   string // such as `.spec.containers[name="api"].image`; empty if the message is cut short
}
