package explain

import (
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/hazard"
	"github.com/stackhist/hist/query/internal/analysis/relatives"
)

// unshownReverts stands in for the changes of an update that marks none. Some providers do not show
// that they take out what the program does not set, so drift on the resource is the likely reason.
func (j *stepJudge) unshownReverts() []diff.Change {
	var paths []string
	for _, d := range j.found {
		if d.Topic == AboutDrift {
			paths = append(paths, d.Path)
		}
	}
	for _, v := range j.driftOf(j.identity) {
		if !v.Gone() && j.run.meets(v) && (v.Fate.Survived == index.Never || v.Fate.Survived > j.run.Base) {
			paths = append(paths, v.Path)
		}
	}
	for _, contest := range j.contests() {
		paths = append(paths, contest.Path)
	}
	return lists.Map(lists.Distinct(paths), func(path string) diff.Change {
		return diff.Change{Side: diff.Inputs, Path: state.PathOf(path), OldPath: state.PathOf(path), Old: notShown, New: notShown}
	})
}

// contests returns the resources that show in a list which the program sets in full, and that the run keeps.
func (j *stepJudge) contests() []relatives.Contest {
	var all []relatives.Contest
	for _, d := range j.found {
		if d.Found.Contested {
			all = append(all, relatives.Contest{Owner: j.identity, Relative: d.Found.Relative, Path: d.Found.Members.List.String()})
		}
	}
	for _, c := range j.ledgerOf(j.identity).Contests {
		if j.run.Preview && hazard.StillContested(j.History, &c) {
			all = append(all, c)
		}
	}
	return lists.Where(all, func(c relatives.Contest) bool {
		return c.Relative.Gone == index.Never && !j.run.removes(c.Relative.URN())
	})
}

// contestedBy returns the resource whose member of a list a change may take out, or nil.
func (j *stepJudge) contestedBy(c diff.Change) *index.Identity {
	if x, ofList := c.Exchange(); c.Cosmetic != 0 || c.Added() || ofList && len(x.Went) == 0 {
		return nil
	}
	for _, contest := range j.contests() {
		if overlap(contest.Path, c.Path.String()) {
			return contest.Relative
		}
	}
	return nil
}
