package explain

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/flap"
)

// Flap is a difference that a known flap accounts for.
type Flap struct {
	*Run
	*Difference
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

func (x *explainer) explainFlap(r *Run, d *Difference) {
	severity := analysis.Warning
	if d.Effect() == flap.Harmless {
		severity = analysis.Info
	}
	cause := Cause{Topic: AboutFlap, URN: d.Step.Subject, Path: cmp.Or(d.Flap.Path, d.Path), Predicted: r.Preview, Story: Flap{r, d}}
	restOn(x.add(cause, severity), d.Flap)
}

func (x *explainer) explainDrift(r *Run, d *Difference) {
	rewritten := slices.ContainsFunc(x.Flaps.Of(d.Step.Identity), func(f *flap.Verdict) bool { return f.Open && f.Hidden() })
	cause := Cause{Topic: AboutDrift, URN: d.Step.Subject, Path: d.Path, Predicted: r.Preview && len(d.Made) > 0, Story: Drift{r, d, rewritten}}
	if d.Found != nil {
		cause.Path = d.Found.Path.String()
	}
	severity := analysis.Warning
	if d.Access() == access.Opens {
		severity = analysis.Critical
	}
	if d.Drift == nil {
		x.add(cause, severity)
		return
	}
	cause.Path = d.Drift.Path
	c := x.add(cause, severity)
	restOn(c, d.Drift)
	if !d.Drift.Open && (r.Ordinal != index.Never || len(d.Made) == 0) {
		c.Settle()
	}
}

// Access says what a change, or else the edit that was made outside Pulumi, has to do with who can reach or do what.
func (d *Difference) Access() access.Effect {
	switch {
	case d.Bearing == Asks:
		return d.Made[0].Access(d.Step.Subject.Type())
	case d.Drift != nil:
		return d.Drift.Access
	case d.Found != nil:
		return d.Found.Access()
	}
	undone := d.Made[0]
	undone.Before, undone.After, undone.Old, undone.New = undone.After, undone.Before, undone.New, undone.Old
	return undone.Access(d.Step.Subject.Type())
}
