package history

import (
	"bytes"
	"maps"
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// This file finds resources by their inputs. As with dependents, one pass over the timelines serves
// every version, and the caller checks what held at the one that it asks about.

// EverNaming returns the cloud resources whose inputs at some time had a string that is another's id.
func (h *History) EverNaming(cloudID string) []*index.Identity {
	if h.naming != nil {
		return h.naming[cloudID]
	}
	h.naming = map[string][]*index.Identity{}
	for _, id := range h.AllIdentities() {
		for _, e := range h.Timeline(id) {
			if e.Deleted() || !e.Created() && !e.Has(func(c index.Change) bool { return c.Side == diff.Inputs }) {
				continue
			}
			for text := range bytes.SplitSeq(h.outline(e.After).InputsText, []byte{'"'}) {
				if len(text) >= ShortestTelling && len(h.WithID(string(text))) > 0 {
					addOnce(h.naming, string(text), id)
				}
			}
		}
	}
	return h.naming[cloudID]
}

// inputIndex has the settled inputs of the resources of one type: the top-level strings that they have
// had all their lives. The timelines tell which those are, so only the first records are loaded.
type inputIndex struct {
	holders map[[2]string][]*index.Identity // by key and value
	settled map[*index.Identity]map[string]string
	// unsettled are, by key, the other resources.
	unsettled map[string][]*index.Identity
}

// MayAgree returns the resources of a type, in order. It leaves out some that have always had another
// string than the given inputs under one of their keys.
func (h *History) MayAgree(resourceType string, inputs map[string]any) []*index.Identity {
	all := h.OfType(resourceType)
	if len(all) <= fewOfType {
		return all
	}
	x, fewest := h.inputsOfType(resourceType), [2][]*index.Identity{all}
	for key, value := range inputs {
		text, _ := value.(string)
		if text == "" {
			continue
		}
		if _, known := x.unsettled[key]; !known {
			x.unsettled[key] = lists.Where(all, func(id *index.Identity) bool { return x.settled[id][key] == "" })
		}
		if holders := x.holders[[2]string{key, text}]; len(holders)+len(x.unsettled[key]) < len(fewest[0])+len(fewest[1]) {
			fewest = [2][]*index.Identity{holders, x.unsettled[key]}
		}
	}
	found := slices.Concat(fewest[:]...)
	slices.SortFunc(found, func(a, b *index.Identity) int { return a.Number - b.Number })
	return found
}

// fewOfType is how many resources are looked at sooner than indexed.
const fewOfType = 8

func (h *History) inputsOfType(resourceType string) *inputIndex {
	if x := h.inputs[resourceType]; x != nil {
		return x
	}
	x := &inputIndex{map[[2]string][]*index.Identity{}, map[*index.Identity]map[string]string{}, map[string][]*index.Identity{}}
	h.inputs[resourceType] = x
	for _, id := range h.OfType(resourceType) {
		x.settled[id] = h.settledInputs(id)
		for key, text := range x.settled[id] {
			addOnce(x.holders, [2]string{key, text}, id)
		}
	}
	return x
}

func (h *History) settledInputs(id *index.Identity) map[string]string {
	settled := map[string]string{}
	for i, e := range h.Timeline(id) {
		for _, c := range e.Changes {
			if c.Side == diff.Inputs {
				delete(settled, state.Property(c.Path))
			}
		}
		if !e.Created() {
			continue
		}
		inputs := h.Record(e.After).Side(diff.Inputs)
		maps.DeleteFunc(settled, func(key, text string) bool { return inputs[key] != text })
		for key, value := range inputs {
			// No event reports a change of bookkeeping.
			if text, _ := value.(string); i == 0 && text != "" && !state.IsBookkeeping(key, true) {
				settled[key] = text
			}
		}
	}
	return settled
}

// addOnce adds a resource under a key, in a pass that takes one resource after the other.
func addOnce[K comparable](byKey map[K][]*index.Identity, key K, id *index.Identity) {
	if known := byKey[key]; len(known) == 0 || known[len(known)-1] != id {
		byKey[key] = append(known, id)
	}
}
