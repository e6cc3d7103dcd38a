package query

import "github.com/stackhist/hist/query/internal/analysis/hazard"

// HazardKind is a way in which a stack that Pulumi takes for sound destroys or loses its own resources.
type HazardKind = hazard.Kind

// The kinds of hazard.
const (
	// SameIDReplaced means that a replacement kept its cloud id, so that deleting the original deleted it.
	SameIDReplaced = hazard.SameIDReplaced
	// RenamedWithoutAlias is the same, for a resource that was created under a new name.
	RenamedWithoutAlias = hazard.RenamedUnaliased
	// SharedID means that two live resources are one object in the cloud.
	SharedID = hazard.SharedID
	// ProviderMoved means that a provider's region or project changed, and its resources stayed.
	ProviderMoved = hazard.ProviderMoved
	// TwoOwners means that a resource is also a member of a list which the program sets in full on another.
	TwoOwners = hazard.TwoOwners
)

// Hazard is something that has destroyed resources unasked, or may.
type Hazard struct {
	Kind    HazardKind `json:"kind"`
	Version string     `json:"version"`
	// URNs are the resources at risk.
	URNs []URN `json:"urns"`
	Finding
}

func (h *History) hazard(v *hazard.Verdict) *Hazard {
	return &Hazard{Kind: v.Kind, Version: h.label(v.Ordinal), URNs: v.URNs, Finding: h.finding(v)}
}

func (z *Hazard) subject() (string, URN) { return z.Version, z.URNs[0] }
