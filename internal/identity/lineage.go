package identity

import "github.com/stackhist/hist/internal/state"

// Continues reports whether two states are of one stack's life, and not of two deployments of one
// program. Creation times and provider ids are never repeated; cloud ids can be.
func Continues(earlier, later *state.Snapshot) bool {
	before := map[key]bool{}
	keyOf := func(r *state.Resource) key { return key{kind: r.Type, id: r.ID, created: r.Created} }
	for _, r := range earlier.Resources {
		before[keyOf(r)] = true
	}
	custom, shared := 0, 0
	for _, r := range later.Resources {
		if before[keyOf(r)] && (r.Created != "" || state.IsProviderType(r.Type)) {
			return true
		}
		if r.Custom && !r.External {
			custom++
			if before[keyOf(r)] {
				shared++
			}
		}
	}
	return 2*shared > custom
}
