package explain

import (
	"cmp"
	"fmt"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/runs"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/match"
	"github.com/stackhist/hist/query/internal/remedy"
)

// The errors of an update that meets another object than the state or the program expects.

// Outdated is an update that the cloud refuses because the object has changed, or is being changed.
type Outdated struct {
	// Identity is nil if the error names no known resource.
	Identity *index.Identity
	// Ordinal is the version of the run, or else the latest.
	Ordinal int
	// IsRelease is set for a Helm release that is pending.
	IsRelease bool
}

// Overtaken is an input whose value the cloud has moved on from, where an error quotes both values.
type Overtaken struct {
	Identity *index.Identity
	// Change leads from the program's value to the cloud's.
	Change history.Change
}

func (x *explainer) explainOutdated(r *match.Run, d transcript.Diagnostic) {
	story := Outdated{x.Culprit(d), x.Latest(), d.Problem.Kind == transcript.ReleaseBusy}
	if r != nil && r.Ordinal != index.Never {
		story.Ordinal = r.Ordinal
	}
	cause := Cause{Topic: AboutFailure, Story: story}
	if story.Identity != nil {
		cause.URN = story.Identity.URN()
	}
	x.settleWith(r, x.add(cause, analysis.Warning, "outdated"))
}

// settleWith ends a cause along with the failure of its run, which may be nil.
func (x *explainer) settleWith(r *match.Run, c *Cause) {
	if r == nil {
		return
	}
	if failure := x.failureOf(r); failure != nil && !failure.Open {
		c.Settle()
	}
}

func (s Outdated) describe(w Writer) Explanation {
	var t describe.Text
	name := ""
	if s.Identity != nil {
		name = s.Identity.URN().Short()
	}
	if s.IsRelease {
		t.Summary = "Helm holds " + cmp.Or(name, "a release") + " as pending, as it does after a run that was interrupted"
		runs.AdviseRollback(w.Writer, &t, s.Identity)
		return Explanation{Text: t}
	}
	t.Summary = "the cloud refused to update " + cmp.Or(name, "a resource") + ", because it has changed since Pulumi last read it"
	if s.Identity != nil {
		if seen := w.LastSeen(s.Identity, s.Ordinal+1); seen != index.Never {
			t.Cite("last read", w.VersionLine(seen))
		}
	}
	runs.AdviseRefresh(w.Writer, &t, s.Identity, s.Ordinal)
	return Explanation{Text: t}
}

// overtakenIn returns the input that an error of no known kind may be about, or nil.
func (x *explainer) overtakenIn(d transcript.Diagnostic) *Overtaken {
	id := x.Culprit(d)
	if id == nil || d.Problem != nil || id.Gone != index.Never {
		return nil
	}
	asked, held, quotes := x.Desired(id, x.Latest()), x.RecordAt(id, x.Latest()), runs.Quotes(d.Message)
	found := lists.Where(diff.Properties(diff.Inputs, asked.Side(diff.Inputs), held.Side(diff.Outputs)), func(c diff.Change) bool {
		return c.Real() && quotes(c.Old) && quotes(c.New)
	})
	if len(found) != 1 {
		return nil
	}
	return &Overtaken{id, history.Change{Before: asked, After: held.With(held.Side(diff.Outputs), nil), Change: found[0]}}
}

func (s *Overtaken) describe(w Writer) Explanation {
	c := w.Mask.Change(s.Change)
	t := describe.Text{Summary: fmt.Sprintf("%s probably failed because the program asks for %s %s, and the cloud has %s",
		s.Identity.URN().Short(), c.Path, describe.Brief(c.Old), describe.Brief(c.New))}
	t.Cite("the error", "quotes both values")
	if set := w.LastSet(s.Identity, diff.Outputs, s.Change.Path.String(), w.Latest()); set != nil && !set.Created() {
		t.Cite("output set", w.OriginLine(set.Ordinal))
	}
	t.Prescribe(remedy.FollowCloud, w.BlameIfKnown(s.Identity, s.Change.Path.String()), c.Path)
	return Explanation{Text: t}
}
