package history

import (
	"cmp"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
)

// Record is a resource as one row holds it. Row 0 gives one that has nothing.
type Record struct {
	*state.Resource
	// decoded holds all of a side, and partial the properties that were asked for before that.
	decoded, partial [diff.Options]map[string]any
	decoder          *decoder
	granting         [diff.Options]*access.Properties
	// configKey is set if the record stands for one key of the stack's config.
	configKey string
}

// RecordOf wraps a resource, which may be nil.
func RecordOf(r *state.Resource) *Record {
	if r == nil {
		r = &state.Resource{Body: &state.Body{}, Links: &state.Links{}}
	}
	return &Record{Resource: r}
}

// Record returns the resource of a row.
func (h *History) Record(row uint64) *Record {
	if row == 0 {
		return RecordOf(nil)
	}
	if row >= firstPlannedRow {
		return h.plan.records[row-firstPlannedRow]
	}
	r := h.records.Find(row)
	if r == nil {
		r = &Record{Resource: h.Reader.Resource(row), decoder: h.decoder}
		h.records.Add(row, r, min(decodedWeight*len(r.Text), heaviestRecord))
	}
	return r
}

const (
	// decodedWeight is about how many times the memory of its text a decoded record takes.
	decodedWeight = 4
	// heaviestRecord leaves room for the few records that one step is held against, however large they are.
	heaviestRecord = 3 << 19
)

// outline returns the resource of a row, or nil. It may lack its ciphertext, which is slow to fetch.
func (h *History) outline(row uint64) *state.Resource {
	if row >= firstPlannedRow {
		return h.Record(row).Resource
	}
	return h.Reader.WithoutCiphertext(row)
}

// RecordAt returns a resource as a version holds it.
func (h *History) RecordAt(id *index.Identity, ordinal int) *Record {
	return h.Record(h.RowAt(id, ordinal))
}

// RecordUpTo returns a resource as it was at a version or, if it had gone, before that.
func (h *History) RecordUpTo(id *index.Identity, ordinal int) *Record {
	if e := h.LastEvent(id, ordinal); e != nil {
		return h.Record(cmp.Or(e.After, e.Before))
	}
	return h.Record(0)
}

// LastOf returns the last record of the resource or config key that a record is of.
func (h *History) LastOf(r *Record) *Record {
	if id := h.Holder(r.URN, h.Latest()); id != nil {
		return h.RecordUpTo(id, h.Latest())
	}
	if r.configKey != "" && h.lastConfigs()[r.configKey] != nil {
		return configRecord(h.lastConfigs()[r.configKey], r.configKey)
	}
	return r
}

// Side returns the inputs or outputs, which are shared and only to be read. Options are no set of properties, and give nil.
func (r *Record) Side(side diff.Side) map[string]any {
	if side == diff.Options {
		return nil
	}
	if r.decoded[side] == nil {
		r.decoded[side] = r.decoder.members(r.textOf(side), r.Secrets, 0)
	}
	return r.decoded[side]
}

func (r *Record) textOf(side diff.Side) []byte {
	if side == diff.Inputs {
		return r.InputsText
	}
	return r.OutputsText
}

// fewProperties is how many are decoded one by one sooner than all at once.
const fewProperties = 4

// SideWith returns inputs or outputs that may lack all but one top-level property.
func (r *Record) SideWith(side diff.Side, property string) map[string]any {
	if r.decoded[side] != nil || len(r.partial[side]) >= fewProperties {
		return r.Side(side)
	}
	if r.partial[side] == nil {
		r.partial[side] = map[string]any{}
	}
	if _, known := r.partial[side][property]; !known {
		r.partial[side][property] = r.decoder.property(rawjson.Member(r.textOf(side), property), r.Secrets)
	}
	return r.partial[side]
}

// At returns the value at a printed path, or state.Absent.
func (r *Record) At(side diff.Side, path string) any { return state.PathOf(path).Get(r.Side(side)) }

// Has reports whether there is a value at a printed path.
func (r *Record) Has(side diff.Side, path string) bool { return !state.IsAbsent(r.At(side, path)) }

// Managed reports whether Pulumi keeps a cloud resource as this record describes it.
func (r *Record) Managed() bool { return r.Custom && !r.External && !state.IsProviderType(r.Type) }

// OptionCovers reports whether an option that lists paths, such as ignoreChanges, applies to one.
func (r *Record) OptionCovers(option string, path state.Path) bool {
	patterns, _ := r.Option(option).([]any)
	for _, pattern := range patterns {
		text, _ := pattern.(string)
		if parsed, err := state.ParsePath(text); err == nil && parsed.Matches(path) {
			return true
		}
	}
	return false
}

// SourcesOf returns the resources that may feed an input. Early releases recorded dependencies only
// per resource, and there the list is not exact. In later ones, such a dependency is a dependsOn.
func (r *Record) SourcesOf(property string) (urns []URN, exact bool) {
	if len(r.PropertyDependencies) == 0 && r.Created == "" {
		return r.Dependencies, false
	}
	return r.DependenciesOf(property), true
}

// ActionableSpellings are the ways to spell one value that a provider may take for a change.
const ActionableSpellings = diff.Order | diff.JSONFormat | diff.YAMLFormat | diff.Case | diff.LineEndings

// Disagreements returns where the outputs spell the inputs in a way that a provider may act on.
func (r *Record) Disagreements() []diff.Change {
	return lists.Where(diff.Properties(diff.Inputs, r.Side(diff.Inputs), r.Side(diff.Outputs)), func(c diff.Change) bool {
		return c.Cosmetic&ActionableSpellings != 0
	})
}

// LacksChangedOutput reports whether an event left a resource without one of the top-level outputs that
// it changed. It decodes no values.
func (h *History) LacksChangedOutput(e *index.Event) bool {
	if h.IsPlanned(e.Ordinal) { // its records have no text
		return true
	}
	held := map[string]bool{}
	for key, value := range rawjson.Members(h.outline(e.After).OutputsText) {
		held[string(key)] = !rawjson.IsNull(value)
	}
	return e.Has(func(c index.Change) bool { return c.Side == diff.Outputs && !held[state.Property(c.Path)] })
}
