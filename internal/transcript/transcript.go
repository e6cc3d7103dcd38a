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
}

// Empty reports whether nothing in the text was recognised.
func (t *Transcript) Empty() bool {
	return len(t.Stacks)+len(t.RootNames)+len(t.Runs)+len(t.Faults)+len(t.Pending)+len(t.Diagnostics)+len(t.Problems) == 0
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
	Counts  map[Op]int // Pulumi's own summary; nil if there is none
}

// Op is what a step does to a resource, in Pulumi's words.
type Op string

const (
	OpSame    Op = "same"
	OpCreate  Op = "create"
	OpUpdate  Op = "update"
	OpDelete  Op = "delete"
	OpReplace Op = "replace" // all three steps of a replacement
	// OpDeleteReplaced deletes an old copy that an earlier run left behind.
	OpDeleteReplaced Op = "delete-replaced"
	OpRead           Op = "read"
	OpDiscard        Op = "discard"
	OpImport         Op = "import"
)

// Step is what one run does to one resource. With --refresh a resource can have two steps.
type Step struct {
	Resource
	// ID is the resource's cloud id before the step, where the text has it.
	ID        string
	Op        Op
	Predicted bool // its run is a preview
	// Refresh marks what a refresh found: OpSame for nothing, OpUpdate for a difference and
	// OpDelete for a resource that is gone.
	Refresh bool
	Failed  bool
	// Changes are as deep as the text shows: the table names top-level properties alone. For a
	// replacement, --diff also lists the old outputs as deleted, and nothing tells them apart.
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
)

// ChangeKind says whether a property came, went or took another value.
type ChangeKind string

const (
	Added   ChangeKind = "add"
	Deleted ChangeKind = "delete"
	Updated ChangeKind = "update"
)

// Change is one changed property.
type Change struct {
	Path string // in Pulumi's property-path syntax
	Kind ChangeKind
	// Replace means that this change forces the replacement. Only JSON output tells.
	Replace bool
	// Output means that it was seen among the outputs. An input may have the same path.
	Output   bool
	Old, New Value
}

// ValueKind says how much of a value the text gives.
type ValueKind int

const (
	NotShown ValueKind = iota // absent, not printed, or not a single string, number or boolean
	Shown
	Unknown // not known until the update runs
	Secret
)

// Value is one side of a Change. Only a Shown value has Text; a string's is without quotes.
type Value struct {
	Kind ValueKind
	Text string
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
)

// Fault is an integrity error. Pulumi reports only the first of a state's faults.
type Fault struct {
	Kind       FaultKind
	URN        string // of the resource at fault, if the message names one
	Target     string // the URN that it refers to; for FaultProvider, "<URN>::<id>"
	Property   string // of a FaultPropertyDependency, if the message names it
	OutOfOrder bool   // the target exists, but comes after the resource
}

// Pending is an operation that an interrupted run left unfinished.
type Pending struct {
	URN       string
	Operation string // "creating", "updating", "deleting", "reading" or "importing"
}

// Diagnostic is an error that Pulumi reported. Resource is zero if it belongs to none.
type Diagnostic struct {
	Resource
	Message string // without "error: "; the first lines of a long one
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

// Problem is a known error other than an integrity error.
type Problem struct {
	Kind          ProblemKind
	URN           string
	Stack, Output string
	Holder, Since string // of a lock, if the message says: "user@host (pid 1)" and a time
}
