package source

import (
	"errors"
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/input"
)

// Foreign is files that are unreadable for one reason, such as all being encrypted with git-crypt.
type Foreign struct {
	// Looks follows "each is".
	Looks, Remedy string
	Files         []string
}

// String says it once for all the files, with the remedy on a second line.
func (f Foreign) String() string {
	return fmt.Sprintf("%d files cannot be read, since each is %s; one is %s\n%s", len(f.Files), f.Looks, f.Files[0], f.Remedy)
}

// ForeignCause returns what the damaged file of err is instead of a state, or nil.
func ForeignCause(err error) *input.ForeignError {
	cause, _ := errors.AsType[*input.ForeignError](err)
	return cause
}

// GroupForeign gathers the files that share their foreign cause with another, and returns the rest.
func GroupForeign(damaged []*DamageError) (groups []Foreign, rest []*DamageError) {
	counts := map[*input.ForeignError]int{}
	for _, damage := range damaged {
		counts[ForeignCause(damage)]++
	}
	for _, damage := range damaged {
		cause := ForeignCause(damage)
		if cause == nil || counts[cause] == 1 {
			rest = append(rest, damage)
			continue
		}
		at := slices.IndexFunc(groups, func(group Foreign) bool { return group.Looks == cause.Looks })
		if at < 0 {
			at, groups = len(groups), append(groups, Foreign{Looks: cause.Looks, Remedy: cause.Remedy})
		}
		groups[at].Files = append(groups[at].Files, damage.Name)
	}
	return groups, rest
}
