package history

import "github.com/stackhist/hist/internal/state"

// liveState is every resource at one version, by its number.
type liveState struct {
	ordinal   int
	resources []*state.Resource
}

// LiveAt returns each resource as its last change up to a version left it, by number, with nil for
// those that are not there. The list is valid until the next call. Going from version to version
// costs far less than with Snapshot, and the resources lack their ciphertext.
func (h *History) LiveAt(ordinal int) []*state.Resource {
	if h.live.resources != nil && h.live.ordinal == ordinal {
		return h.live.resources
	}
	identities := h.AllIdentities()
	if h.live.resources == nil {
		h.live.resources = make([]*state.Resource, len(identities))
	}
	for i, id := range identities {
		if row, known := h.RowAt(id, ordinal), h.live.resources[i]; known == nil || known.Row != row {
			h.live.resources[i] = h.Reader.WithoutCiphertext(row)
		}
	}
	h.live.ordinal = ordinal
	return h.live.resources
}
