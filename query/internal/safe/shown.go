package safe

import (
	"strconv"
	"sync"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/redact"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// New returns the mask for answers about one history. For a comment on a pull request, it also masks
// what looks random and is no name or id of the stack.
func New(h *history.History, reveal, comment bool) Mask {
	m := Mask{Reveal: reveal, hadSecrets: sync.OnceValue(h.EverHadSecret), lastOf: h.LastOf, shown: new(redact.Secrets), redacted: map[string]string{}}
	if !comment {
		return m
	}
	m.known = new(redact.Public)
	for _, id := range h.Reader.Identities() {
		m.known.AddName(id.URN().Name())
		for _, had := range id.IDs {
			m.known.AddName(had.Value)
		}
	}
	for ordinal := range h.Versions {
		env := h.Reader.Update(ordinal).Environment
		for _, key := range []string{"git.head", "ci.build.url"} {
			m.known.AddName(env[key])
		}
	}
	return m
}

// shortestShown keeps a secret such as "1" from garbling an answer. Its own place still hides it.
const shortestShown = 4

// Learn takes inputs or outputs as a preview has printed them, which under --show-secrets has secrets
// in the clear. From then on the mask hides, wherever it occurs, each value that held marks as secret.
// The mask must come from [New].
func (m Mask) Learn(held *history.Record, printed map[string]any) {
	for _, side := range []diff.Side{diff.Inputs, diff.Outputs} {
		state.Leaves(held.Side(side), nil, func(path state.Path, stored any) {
			if !state.IsSecret(stored) {
				return
			}
			for _, leaf := range state.LeafValues(path.Get(printed)) {
				text, _ := leaf.(string)
				if number, isNumber := leaf.(float64); isNumber {
					text = strconv.FormatFloat(number, 'f', -1, 64)
				}
				if len(text) >= shortestShown {
					m.shown.Add(text)
				}
			}
		})
	}
}
