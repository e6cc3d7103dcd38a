package ingest

import (
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/words"
)

// warnOfGaps tells what the index lacks, and what only the index still has.
func (r *run) warnOfGaps() {
	var pruned, unfetched, undescribed, lost []string
	for _, e := range r.writer.Entries() {
		recorded := !e.Backup && !isLiveKey(e.Key)
		switch {
		case e.Flaw != "":
			isNew := slices.ContainsFunc(r.result.Damage, func(d Damage) bool { return d.Version == e.Label })
			if !isNew && !r.isForeign(e.Label) {
				r.warn("version %s is still damaged: %s", e.Label, e.Flaw)
			}
		case e.Gap == index.Lost: // reviveLost has told
		case e.Gap == index.Pruned:
			pruned = append(pruned, e.Label)
		case e.Gap == index.NotFetched:
			unfetched = append(unfetched, e.Label)
		case recorded && r.can.RecordsRuns && !e.Described:
			undescribed = append(undescribed, e.Label)
		case recorded && r.can.ListsAll && !isListed(r.listing, e.Key):
			lost = append(lost, e.Label)
		}
	}
	if len(pruned) > 0 {
		r.warn("the backend has no checkpoint for %s", listVersions(pruned))
	}
	if len(undescribed) > 0 {
		r.warn("the backend has no history file for %s, so kind, author and commit are unknown there", listVersions(undescribed))
	}
	if len(unfetched) > 0 {
		r.warn("--last left out %s; an ingest without it fills in the rest", listVersions(unfetched))
	}
	if len(lost) > 0 {
		r.warn("the backend's history no longer has %s; the index keeps its copy", listVersions(lost))
	}
	if len(r.late) > 0 && r.can.OrdersByClock {
		r.warn("%s turned up late, and went where the time stamps say; if a writer's clock was wrong, so is that order", listVersions(r.late))
	}
	if r.listing.Backups && r.result.Added > 0 && slices.ContainsFunc(r.writer.Entries(), func(e index.Entry) bool { return e.Backup }) {
		r.note("the stack has no history files, so its backups stand in; they do not show kind, author or commit, " +
			"and may include those of an earlier stack of this name")
	}
	if len(r.breaks) > 0 {
		r.warn("another stack of this name seems to begin at %s, so the differences there are not an update", listVersions(r.breaks))
	}
}

func (r *run) warn(format string, args ...any) {
	r.result.Warnings = append(r.result.Warnings, fmt.Sprintf(format, args...))
}

func (r *run) note(format string, args ...any) {
	r.result.Notes = append(r.result.Notes, fmt.Sprintf(format, args...))
}

// mostVersionsNamed is how many labels a warning lists before it gives their range.
const mostVersionsNamed = 5

func listVersions(labels []string) string {
	n := len(labels)
	if n > mostVersionsNamed {
		return fmt.Sprintf("%d versions from %s to %s", n, labels[0], labels[n-1])
	}
	return words.Choose(n, "version ", "versions ") + words.List(labels, n)
}
