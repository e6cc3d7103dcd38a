package safe

import (
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/timeline"
)

// Printed makes a change safe that a text shows of a resource. What the state keeps as a secret
// stays one, even if the run had --show-secrets.
func (m Mask) Printed(r *timeline.Record, c transcript.Change) Change {
	path, held := state.PathOf(c.Path), r.At(diff.Inputs, c.Path)
	secret := c.Old.Kind == transcript.Secret || c.New.Kind == transcript.Secret
	for i := range path {
		secret = secret || state.IsSecret(path[:i+1].Get(r.Side(diff.Inputs))) || state.IsSecret(path[:i+1].Get(r.Side(diff.Outputs)))
	}
	// Whether the "value" of a pair is a credential depends on the name beside it, which may be new.
	key, _ := path[len(path)-1].(string)
	isKnown := c.Old.Kind == transcript.Shown && !state.IsAbsent(held) && diff.Equivalent(held, c.Old.Like(held))
	ofUnknownPair := len(path) > 1 && strings.EqualFold(key, "value") && !isKnown
	credential := ofUnknownPair || HoldsCredential(r, diff.Inputs, path) || HoldsCredential(r, diff.Outputs, path)
	side := func(v transcript.Value, absent bool) Value {
		switch {
		case absent:
			return Value{}
		case v.Kind == transcript.Unknown:
			return Unknown
		case v.Kind == transcript.NotShown:
			return NotShown
		case secret:
			return m.Value(state.Secret{}, false)
		}
		return m.Value(v.Like(held), credential)
	}
	return Change{
		Side: diff.Inputs.String(), Path: m.Text(c.Path),
		Old: side(c.Old, c.Kind == transcript.Added), New: side(c.New, c.Kind == transcript.Deleted),
	}
}
