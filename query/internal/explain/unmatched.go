package explain

import (
	"github.com/stackhist/hist/internal/index"
)

// Lack is a way in which the history fails to account for something in a text.
type Lack int

// The lacks.
const (
	OtherStack Lack = iota
	RunOfOtherStack
	Namesakes
	UnknownResources
	UnknownFault
	UnknownError
	UnknownOperation
	UnknownOldCopy
	UnknownUpstream
	AlreadyThere
	DeclaredTwice
	UnknownProvider
	UnreadLines
	MissingSteps
	NothingToExplain
)

// Unmatched is something in a text that the history does not account for.
type Unmatched struct {
	Lack Lack
	// Names are those of the stacks, outputs or resources concerned.
	Names []string
	// Count is that of the lines or steps, of which Names may have only the first.
	Count int
	// LastHeld is, for an UnknownFault, the last version that has its target, or index.Never.
	LastHeld int
}

func (x *explainer) unmatched(lack Lack, names ...string) {
	x.result.Unmatched = append(x.result.Unmatched, Unmatched{Lack: lack, Names: names, LastHeld: index.Never})
}
