package history

import (
	"bytes"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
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
		hadSecret := false // one that becomes plain makes no event of its own
		for _, e := range h.Timeline(id) {
			if e.Deleted() || !e.Created() && !hadSecret && !e.Has(func(c index.Change) bool { return c.Side == diff.Inputs }) {
				continue
			}
			inputs := h.outline(e.After).InputsText
			hadSecret = bytes.Contains(inputs, []byte(sig.Secret))
			for text := range bytes.SplitSeq(inputs, []byte{'"'}) {
				if len(text) >= ShortestTelling && len(h.WithID(string(text))) > 0 {
					addOnce(h.naming, string(text), id)
				}
			}
		}
	}
	return h.naming[cloudID]
}

// inputIndex has the top-level strings in the inputs of all records of one type.
type inputIndex struct {
	holders map[[2]string][]*index.Identity // by key and value
	// withKey counts the records that have a string under a key.
	withKey map[string]int
	records int
}

// MayAgree returns the resources of a type, but for some that never agreed with the given inputs
// in every top-level string that both have.
func (h *History) MayAgree(resourceType string, inputs map[string]any) []*index.Identity {
	fewest := h.OfType(resourceType)
	if len(fewest) <= fewOfType {
		return fewest
	}
	x := h.inputsOfType(resourceType)
	for key, value := range inputs {
		text, _ := value.(string)
		if holders := x.holders[[2]string{key, text}]; text != "" && x.withKey[key] == x.records && len(holders) < len(fewest) {
			fewest = holders
		}
	}
	return fewest
}

// fewOfType is how many resources are looked at sooner than indexed.
const fewOfType = 8

func (h *History) inputsOfType(resourceType string) *inputIndex {
	if x := h.inputs[resourceType]; x != nil {
		return x
	}
	x := &inputIndex{holders: map[[2]string][]*index.Identity{}, withKey: map[string]int{}}
	h.inputs[resourceType] = x
	for _, id := range h.OfType(resourceType) {
		for _, e := range h.Timeline(id) {
			if e.Deleted() {
				continue
			}
			x.records++
			for key, value := range h.Record(e.After).Side(diff.Inputs) {
				if text, _ := value.(string); text != "" {
					x.withKey[key]++
					addOnce(x.holders, [2]string{key, text}, id)
				}
			}
		}
	}
	return x
}

// addOnce adds a resource under a key, in a pass that takes one resource after the other.
func addOnce[K comparable](byKey map[K][]*index.Identity, key K, id *index.Identity) {
	if known := byKey[key]; len(known) == 0 || known[len(known)-1] != id {
		byKey[key] = append(known, id)
	}
}
