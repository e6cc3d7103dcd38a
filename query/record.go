package query

import (
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
)

// record is a resource as one row holds it. Row 0 gives one that has nothing.
type record struct {
	*state.Resource
	// decoded holds all of a side, and partial the properties that were asked for before that.
	decoded, partial [diff.Options]map[string]any
}

func (h *History) record(row uint64) *record {
	if row == 0 {
		return recordOf(nil)
	}
	// A timeline reads most rows twice, as one event's end and the next one's start.
	at := slices.IndexFunc(h.lastRecords[:], func(r *record) bool { return r != nil && r.Row == row })
	if at < 0 {
		at = len(h.lastRecords) - 1
		h.lastRecords[at] = recordOf(h.reader.Resource(row))
	}
	found := h.lastRecords[at]
	copy(h.lastRecords[1:], h.lastRecords[:at])
	h.lastRecords[0] = found
	return found
}

func recordOf(r *state.Resource) *record {
	if r == nil {
		r = &state.Resource{Body: &state.Body{}, Links: &state.Links{}}
	}
	return &record{Resource: r}
}

// side returns the inputs or outputs. Options are no set of properties, and give nil.
func (r *record) side(side diff.Side) map[string]any {
	switch {
	case side == diff.Options:
		return nil
	case r.decoded[side] != nil:
	case side == diff.Inputs:
		r.decoded[side] = r.Inputs()
	default:
		r.decoded[side] = r.Outputs()
	}
	return r.decoded[side]
}

// sideWith returns inputs or outputs that may lack all but one top-level property.
func (r *record) sideWith(side diff.Side, property string) map[string]any {
	const fewProperties = 4
	if r.decoded[side] != nil || len(r.partial[side]) >= fewProperties {
		return r.side(side)
	}
	if r.partial[side] == nil {
		r.partial[side] = map[string]any{}
	}
	if _, known := r.partial[side][property]; !known {
		text := [][]byte{diff.Inputs: r.InputsText, diff.Outputs: r.OutputsText}[side]
		r.partial[side][property] = state.Decode(rawjson.Member(text, property), r.Secrets)
	}
	return r.partial[side]
}

// managed reports whether Pulumi keeps a cloud resource as this record describes it.
func (r *record) managed() bool { return r.Custom && !r.External && !state.IsProviderType(r.Type) }

// changesOf compares the rows of an event.
func (h *History) changesOf(e *index.Event) (before, after *record, changes []diff.Change) {
	before, after = h.record(e.Before), h.record(e.After)
	changes = slices.DeleteFunc(diff.Resources(before.Resource, after.Resource, nil), func(c diff.Change) bool {
		// The index knows which references only followed a rename.
		return c.Side == diff.Options && !e.Created() && !touches(e, diff.Options, c.Path.String())
	})
	return before, after, changes
}

// touches reports whether an event changed anything at, above or below a path.
func touches(e *index.Event, side diff.Side, path string) bool {
	return e.ChangedAt(path, func(c index.Change) bool { return c.Side == side && !c.Unknown })
}

// comparedInputs are the input changes of an event, by path.
type comparedInputs struct {
	event         *index.Event
	before, after *record
	byPath        map[string][]diff.Change
}

// keptComparisons covers the flips that are sampled of one flap, which its siblings share.
const keptComparisons = 10

// inputChanges returns an event's changes at one input. The event must be one of a timeline.
func (h *History) inputChanges(e *index.Event, path string) (before, after *record, changes []diff.Change) {
	at := slices.IndexFunc(h.lastCompared, func(c *comparedInputs) bool { return c.event == e })
	if at >= 0 {
		return h.lastCompared[at].before, h.lastCompared[at].after, h.lastCompared[at].byPath[path]
	}
	before, after, changes = h.changesOf(e)
	compared := &comparedInputs{e, before, after, map[string][]diff.Change{}}
	for _, c := range changes {
		if c.Side == diff.Inputs {
			compared.byPath[c.Path.String()] = append(compared.byPath[c.Path.String()], c)
		}
	}
	if len(compared.byPath) > 1 {
		h.lastCompared = slices.Insert(h.lastCompared[:min(len(h.lastCompared), keptComparisons-1)], 0, compared)
	}
	return before, after, compared.byPath[path]
}
