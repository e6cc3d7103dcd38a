package describe

import (
	"fmt"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/browse"
	"github.com/stackhist/hist/query/internal/history"
)

// Doubt says why an event may not be the work of its version, or returns "".
func (w *Writer) Doubt(e *index.Event) string {
	doubt := w.History.Doubt(e)
	switch doubt {
	case history.NoDoubt:
		return ""
	case history.AfterGap:
		return "in " + orInGap(w.Run(e.Ordinal))
	case history.OnlyLeftState:
		return "it left the state; nothing records a deletion in the cloud"
	}
	version, before := w.VersionName(e.Ordinal), w.VersionName(w.Previous(e.Ordinal))
	switch doubt {
	case history.EarlierRun:
		return fmt.Sprintf("before %s began, in an interrupted run after %s", version, before)
	case history.UncountedDeletion:
		return fmt.Sprintf("%s reports no deletion, so a state edit after %s probably removed it", version, before)
	case history.UncountedCreation:
		return fmt.Sprintf("%s reports no creation, so a state edit or an interrupted run after %s probably added it", version, before)
	case history.Unstamped:
		return fmt.Sprintf("in %s, or in a state edit after %s: the resource's modification time did not change", version, before)
	}
	return "probably renamed by a state edit after " + before
}

// DoubtOfOldCopy says why an old copy that a version lacks may not have been deleted, or returns "".
func (w *Writer) DoubtOfOldCopy(ordinal int) string {
	if kind := w.Versions[ordinal].Kind; kind == state.KindUpdate || kind == state.KindDestroy {
		return ""
	}
	return "only an update or a destroy deletes it in the cloud; " + w.WhoEdited("removed from the state", ordinal, history.NoSign)
}

// WhoEdited words an inference about a change that a version shows and that the engine would not
// have made. done is a participle, such as "removed".
func (w *Writer) WhoEdited(done string, ordinal int, sign history.EditSign) string {
	v := &w.Versions[ordinal]
	if v.AfterGap {
		return done + " in " + orInGap(w.Run(ordinal))
	}
	version, before := w.VersionName(ordinal), w.VersionName(w.Previous(ordinal))
	switch {
	case v.Kind == state.KindUnrecorded && w.Reader.Entry(ordinal).Writes == index.WritesAllRead:
		return fmt.Sprintf("%s in %s, by a state edit, an import or an interrupted run", done, version)
	case v.Kind == state.KindUnrecorded:
		return fmt.Sprintf("%s after %s, by a state edit, an import or an interrupted run", done, before)
	case v.Kind == state.KindImport:
		return fmt.Sprintf("%s in %s, by a state edit or an import", done, version)
	case w.NoEditBefore(ordinal):
		return done + " in " + version
	case sign != history.NoSign:
		return fmt.Sprintf("probably %s by a state edit between versions %s and %s: %s", done, w.Label(w.Previous(ordinal)), v.Label, editSign(sign, version))
	}
	return fmt.Sprintf("%s in %s, or in a state edit after %s", done, version, before)
}

func editSign(sign history.EditSign, version string) string {
	switch sign {
	case history.EngineOrders:
		return "Pulumi itself always lists a resource after those that it depends on"
	case history.RefreshKeepsProviders:
		return "a refresh does not remove providers"
	case history.RefreshRemovesOnlyCloudResources:
		return "a refresh removes only cloud resources"
	case history.IntegrityCheckOff:
		return version + " ran with --disable-integrity-checking, as if the state was already broken"
	case history.NoDeletionCounted:
		return version + " reports no deletion"
	}
	return version + " does not report it"
}

// SecretDoubt says what blame cannot know of a secret.
func (w *Writer) SecretDoubt(l *browse.Leaf) string {
	switch {
	case l.Concealed != nil && l.Concealed == l.Suspect:
		return fmt.Sprintf("%s became a secret in %s, and probably changed there: that update wrote the resource with no other change",
			l.Path, w.VersionName(l.Concealed.Ordinal))
	case l.Suspect != nil:
		return fmt.Sprintf("the secret %s probably changed in %s, which wrote the resource with no other change; hist ingest --decrypt can tell",
			l.Path, w.VersionName(l.Suspect.Ordinal))
	case l.Concealed != nil:
		return fmt.Sprintf("%s became a secret in %s, and may have changed then or since", l.Path, w.VersionName(l.Concealed.Ordinal))
	}
	return "a secret: without --decrypt, a change to one of the same length does not show"
}

// ProbablyChanged is the note on a secret whose change is inferred.
const ProbablyChanged = "a secret that probably changed: the update wrote the resource with no other change"

// FormerID says when a resource got the id at a position among its ids.
func (w *Writer) FormerID(id *index.Identity, next int) string {
	changed := id.IDs[next].Ordinal
	return fmt.Sprintf("its id was %s until version %s; --at %s shows it as it was then",
		id.IDs[next-1].Value, w.Label(changed), w.Label(w.Previous(changed)))
}
