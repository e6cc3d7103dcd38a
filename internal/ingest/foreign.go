package ingest

import (
	"errors"
	"slices"

	"github.com/stackhist/hist/internal/ingest/source"
)

// Foreign is several files that are unreadable for one reason, as in a repository that git-crypt
// still has locked.
type Foreign = source.Foreign

// unread is the damaged files that an ingest met, each once.
type unread struct {
	files  []*source.DamageError
	byName map[string]bool
	// ofVersion is by the version's label, as in [Damage].
	ofVersion map[string][]*source.DamageError
}

func (u *unread) add(version string, errs ...error) {
	if u.byName == nil {
		u.byName, u.ofVersion = map[string]bool{}, map[string][]*source.DamageError{}
	}
	for _, err := range errs {
		if damage, ok := errors.AsType[*source.DamageError](err); ok && !u.byName[damage.Name] {
			u.byName[damage.Name] = true
			u.files, u.ofVersion[version] = append(u.files, damage), append(u.ofVersion[version], damage)
		}
	}
}

// warnOfDamage tells once of each cause that several files share, and of the damage that belongs
// to no numbered version.
func (r *run) warnOfDamage() {
	for _, stray := range r.listing.Strays {
		r.unread.add("", stray)
	}
	groups, _ := source.GroupForeign(r.unread.files)
	for _, group := range groups {
		r.result.Foreign = append(r.result.Foreign, group)
		r.warn("%s", group)
	}
	for i, damage := range r.result.Damage {
		r.result.Damage[i].InForeign = r.isForeign(damage.Version)
	}
	for _, stray := range r.listing.Strays {
		r.result.Damage = append(r.result.Damage, Damage{Problem: stray.Error(), InForeign: r.isTold(stray)})
	}
	if r.knownLiveFlaw != "" && !r.isForeign(liveVersion) {
		r.warn("the live checkpoint is still damaged: %s", r.knownLiveFlaw)
	}
}

// isForeign reports whether Result.Foreign tells all of a version's damage.
func (r *run) isForeign(version string) bool {
	files := r.unread.ofVersion[version]
	return len(files) > 0 && !slices.ContainsFunc(files, func(file *source.DamageError) bool { return !r.isTold(file) })
}

func (r *run) isTold(file *source.DamageError) bool {
	cause := source.ForeignCause(file)
	return cause != nil && slices.ContainsFunc(r.result.Foreign, func(group Foreign) bool { return group.Looks == cause.Looks })
}
