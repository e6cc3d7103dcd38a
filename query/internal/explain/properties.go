package explain

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/finding"
	"github.com/stackhist/hist/query/internal/flap"
)

// Flap is a difference that a known flap accounts for.
type Flap struct {
	*Run
	*Difference
	Verdict *flap.Verdict
}

// Drift is a difference that was made outside Pulumi.
type Drift struct {
	*Run
	*Difference
	// Rewritten is set if the resource is written on every run with --refresh.
	Rewritten bool
}

// Noise is a difference that changes nothing in meaning.
type Noise struct {
	*Run
	*Difference
}

// Change is a difference that is none of the above.
type Change struct {
	*Run
	*Difference
	// MadeIn has since made that very change, and Set last set the input. Either may be nil.
	MadeIn, Set *index.Event
	// Follows is the resource that it reads, and that the run also changes.
	Follows state.URN
}

func (Flap) story()   {}
func (Drift) story()  {}
func (Noise) story()  {}
func (Change) story() {}

func (x *explainer) explainFlaps(r *Run, d *Difference) {
	severity := finding.Warning
	if d.Effect() == flap.Harmless {
		severity = finding.Info
	}
	for _, f := range d.Flaps {
		// The text may show one flap at several places; those that the run acts on come first.
		if d.Step.Refresh && r.updatedFor[f] {
			continue
		}
		r.updatedFor[f] = len(d.Made) > 0
		cause := Cause{Topic: AboutFlap, URN: d.Step.Subject, Path: cmp.Or(f.Path, d.Path), Predicted: r.Preview, Story: Flap{r, d, f}}
		restOn(x.add(cause, severity), f)
	}
}

func (x *explainer) explainDrift(r *Run, d *Difference) {
	rewritten := slices.ContainsFunc(x.flapsOn[d.Step.Identity.Number], func(f *flap.Verdict) bool { return f.Open && f.Hidden() })
	cause := Cause{Topic: AboutDrift, URN: d.Step.Subject, Path: d.Path, Predicted: r.Preview && len(d.Made) > 0, Story: Drift{r, d, rewritten}}
	if d.Drift == nil {
		x.add(cause, finding.Warning)
		return
	}
	cause.Path = d.Drift.Path
	c := x.add(cause, finding.Warning)
	restOn(c, d.Drift)
	if !d.Drift.Open && (r.Ordinal != index.Never || len(d.Made) == 0) {
		c.Settle()
	}
}
