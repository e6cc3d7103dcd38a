// Package remedy is the one table of advice that changes a program or a state, and says where each piece was tried.
package remedy

import "fmt"

// Remedy is advice that changes a program or a state. Each names its preconditions and its order.
type Remedy struct {
	// ID is in the JSON of each step that gives the remedy. The test that applies it names it too.
	ID    string
	proof proof
	// text is a format for fmt.
	text string
}

// proof says where a remedy has been applied with Pulumi's engine, and the next preview checked.
type proof int

const (
	// untried remedies are guesses, and say so.
	untried proof = iota
	// inCI: by integration/remedies, with a small provider.
	inCI
	// onRig: by integration/stories/remedies, with the real provider.
	onRig
)

// remedies is the one table of them.
var remedies []*Remedy

func newRemedy(id string, p proof, text string) *Remedy {
	remedies = append(remedies, &Remedy{id, p, text})
	return remedies[len(remedies)-1]
}

// For flaps.
var (
	SortList     = newRemedy("sort-list", inCI, "If the order of its members means nothing, sort the list in the program.")
	WriteAsCloud = newRemedy("write-as-cloud", inCI, "If this is the cloud's own form of your value, write it so in the program: %s")
	SetDefault   = newRemedy("set-default", inCI, "The cloud adds a value that the program leaves out. Set it in the program: %s")
	HoldStill    = newRemedy("hold-still", inCI, "Derive the value from something that holds still, such as a content hash or the commit.")
	SameAnywhere = newRemedy("same-anywhere", inCI, "Make every machine and branch that deploys this stack compute the same value.")
	IgnorePath   = newRemedy("ignore-changes", inCI, "Or set ignoreChanges: [%q], which also hides real drift and your own edits there.")
	YieldField   = newRemedy("yield-field", onRig, "%s also sets this field. If it should decide, leave the field out of the program.")
	PinInValues  = newRemedy("pin-chart-value", onRig, "The chart makes the value up each time it is rendered. "+
		"Give it in the values of %s, from a secret in the config; any value but the live one costs one more change. "+
		"ignoreChanges on a chart does not reach its resources.")
)

// For drift.
var (
	KeepDrift = newRemedy("keep-drift", inCI, "The next update may undo the change made outside Pulumi. To keep it, put it in the program first.")
	TakeField = newRemedy("force-field", onRig, "%s now owns the field, so an update may fail on the conflict. To keep the new value, put it "+
		`in the program. To take the field back, add the annotation pulumi.com/patchForce: "true" for one update.`)
	UndoByHand = newRemedy("undo-by-hand", inCI, "%s Undo it where it was made and refresh%s.")
	MakeAgain  = newRemedy("create-again", inCI, "The next update creates it again. If it was deleted on purpose, take it out of the program first.")
)

// For what the state has lost, or is about to.
var (
	Undo       = newRemedy("restore-state", inCI, "%s, put it back. Later work is kept, and nothing changes until you import the file:")
	Restore    = newRemedy("restore-resource", inCI, "%s, put it back. Nothing changes until you import the file:")
	RestoreAll = newRemedy("restore-all", inCI, "Run no update, which would create everything again. Put back what the state held:")
	Revive     = newRemedy("revive", inCI, "The old copy of %s still exists, and the next update deletes it. "+
		"Reverting your code would only replace the resource again. To keep the old copy:")
	ReviveLost = newRemedy("revive-lost", inCI, "If the earlier objects still exist, they are unmanaged. To use them in place of the new ones:")
)

// For failures.
var (
	RefreshFirst = newRemedy("refresh-first", inCI, "The resource was changed outside Pulumi. Refresh, so that the state has what the cloud has.")
	FollowCloud  = newRemedy("follow-cloud", untried, "If the cloud changed it by itself, as in an automatic upgrade, give %s the cloud's value in the program.")
	RollBack     = newRemedy("helm-rollback", untried, "Roll the release back in Helm, and then update again.")
	ForceReplace = newRemedy("force-replace", untried, "The next update would pass it over too, since its inputs are as they were. Force its replacement.")
)

// For replacements and hazards.
var (
	IdentifyCluster = newRemedy("cluster-identifier", onRig, "If the cluster stays the same, set clusterIdentifier on the Kubernetes provider "+
		"and deploy that alone first. After that, a new kubeconfig replaces nothing. If you change both in the same update, everything is still replaced.")
	DiffRealInputs = newRemedy("dynamic-diff", onRig, "Give the dynamic provider a diff method that looks only at its real inputs, "+
		"and answers changes: false if they are equal. Without that answer, a provider with no update method loses its outputs.")
	RestoreOutputs = newRemedy("dynamic-outputs", onRig, "In one update that changes nothing else, give the provider an update method that "+
		"returns every output, and a diff method that answers changes: true and replaces nothing when an old output is missing. "+
		"With the update method alone, diff takes the missing output for a change, and may replace the resource.")
	RefreshThenUpdate   = newRemedy("refresh-then-update", inCI, "Refresh, so that the state knows what is gone. The next update then creates it again, empty.")
	DeleteFirstNextTime = newRemedy("delete-first-next-time", inCI, "Give it the option deleteBeforeReplace, so that its next replacement does not delete it again.")
	DropOneEntry        = newRemedy("drop-one-entry", inCI, "Take %s out of the program, and have what refers to it refer to %s. "+
		"Before the next update, which would delete the object, take it out of the state too. That deletes nothing in the cloud:")
	PointBack = newRemedy("point-back", inCI, "Set %s back to %s before any refresh. To move the resources, give them a new provider under another name.")
	OneOwner  = newRemedy("one-owner", inCI, "Move %s into %s of %s in the program. Before the next update, whose deletion "+
		"of it would also take it out of that list, take it out of the state. That deletes nothing in the cloud:")
	OneOwnerLeft = newRemedy("one-owner-left", inCI, "Move %s into %s of %s in the program, before an update creates it again.")
)

// For what a text shows.
var (
	AddAlias = newRemedy("alias", inCI, "To Pulumi a new name or parent makes another resource. "+
		"If it is meant to be the same, give %s the option aliases: [%q].")
	DeleteFirst = newRemedy("delete-before-replace", inCI, "If the object can be gone for a moment, set the option deleteBeforeReplace. "+
		"Otherwise give it another name, or keep it from being replaced.")
	NameByContent = newRemedy("name-by-content", untried, "Name each resource after what it stands for. "+
		"Give it an alias to the resource that has its object now, so that only what you removed is deleted.")
	RenameAgain = newRemedy("rename-again", untried, "To keep the first object, call the resource %s again and update, which deletes the second. "+
		"If the second is protected, unprotect it first. "+
		"Then rename it to %s with the option aliases: [%q].")
	ForgetEntry = newRemedy("forget-entry", inCI, "Take %s out of the state before you update. That deletes nothing in the cloud:")
	ImportTaken = newRemedy("import", inCI, "If the object is this stack's, adopt it %s, and then update again. Do not adopt one that another stack manages.")
	RunProgram  = newRemedy("run-program", inCI, "Put working credentials in the config, and have the run take them from the program:")
	DropLock    = newRemedy("cancel", inCI, "Wait for that run. Only if you are sure that it is dead, drop its lock: cancelling a live run can damage the state.")
	AddPlugin   = newRemedy("install-plugin", inCI, "Install that version. Pulumi needs it until an update has moved or deleted these resources.")
	UseKey      = newRemedy("use-key", inCI, "Use the passphrase or key that %s was written with, and the stack's settings file from that run or a later one.")
	DropCluster = newRemedy("delete-unreachable", untried, "Only if the cluster is gone for good, have a refresh drop its resources from the state:")
)

// IgnoreDiff is for an input that is the same already, so all depends on whether the provider heeds the option.
var IgnoreDiff = newRemedy("ignore-provider-diff", untried,
	"ignoreChanges: [%q] ends it if the provider heeds that option. It also hides real drift and your own edits there.")

// Text words a remedy for one case.
func (r *Remedy) Text(arguments ...any) string {
	text := fmt.Sprintf(r.text, arguments...)
	if r.proof == untried {
		return "Not tested on a real stack: " + text
	}
	return text
}
