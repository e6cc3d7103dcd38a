package cli

import (
	"slices"

	"github.com/stackhist/hist/internal/ingest"
)

// tell passes on what an ingest has to say, even one that failed, each message after lead. It
// leaves out what tellForeign says.
func (a *app) tell(lead string, result *ingest.Result) {
	if result == nil {
		return
	}
	a.foundDamage = a.foundDamage || len(result.Damage) > 0
	told := 0
	for _, damage := range result.Damage {
		switch {
		case damage.InForeign:
			continue
		case damage.Version == "":
			a.warn(lead + "skipped " + damage.Problem)
		case damage.Version == "live":
			a.warn(lead + "the live checkpoint is damaged: " + damage.Problem)
		default:
			a.warn(lead + "version " + damage.Version + " is damaged: " + damage.Problem)
		}
		told++
	}
	if told > 0 {
		a.say(lead + "the rest was read; a damaged file is picked up once it is mended")
	}
	for _, warning := range result.Warnings {
		if !slices.ContainsFunc(result.Foreign, func(f ingest.Foreign) bool { return f.String() == warning }) {
			a.warn(lead + warning)
		}
	}
	for _, note := range result.Notes {
		a.say(lead + note)
	}
}

// tellForeign names each cause that several unreadable files share, once for all stacks.
func (a *app) tellForeign(outcomes []ingest.Outcome) {
	var causes []ingest.Foreign
	for _, outcome := range outcomes {
		if outcome.Result == nil {
			continue
		}
		for _, foreign := range outcome.Result.Foreign {
			if at := slices.IndexFunc(causes, func(f ingest.Foreign) bool { return f.Looks == foreign.Looks }); at >= 0 {
				causes[at].Files = slices.Concat(causes[at].Files, foreign.Files)
			} else {
				causes = append(causes, foreign)
			}
		}
	}
	for _, cause := range causes {
		// A file that belongs to no stack is among those of each.
		cause.Files = slices.Compact(slices.Sorted(slices.Values(cause.Files)))
		a.warn(cause.String())
	}
}
