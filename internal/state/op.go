package state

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

// Destroys reports whether the operation deletes a resource, or one copy of it.
func (op Op) Destroys() bool { return op == OpDelete || op == OpReplace || op == OpDeleteReplaced }

// Order says which half of a replacement comes first. A checkpoint does not tell.
type Order int

const (
	UnknownOrder Order = iota
	CreatesFirst
	DeletesFirst
)
