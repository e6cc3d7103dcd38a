package query

import (
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/fleet"
)

// Survey is one stack's flaps, with what [Patterns] needs to know of the stack. It outlasts the History.
type Survey struct {
	Flapping []*Flap

	survey *fleet.Survey
}

// Pattern is one flap in all the stacks that have it.
type Pattern struct {
	Type   string    `json:"type"`
	Path   string    `json:"path"`
	Cause  FlapCause `json:"cause"`
	Reason string    `json:"reason"`
	// Effect is the worst that it has anywhere.
	Effect Effect `json:"effect"`
	// Stacks have it now, and Stopped used to.
	Stacks           []string         `json:"stacks"`
	Stopped          []string         `json:"stopped"`
	ProviderVersions ProviderVersions `json:"provider_versions"`
	// Upgrade is set if the flap begins with an upgrade of the provider.
	Upgrade *BlamedUpgrade `json:"upgrade"`
}

// ProviderVersions are the plugin versions under which some stack has had a flap, and those under
// which stacks had the chance and none did.
type ProviderVersions struct {
	With    []string       `json:"with"`
	Without []string       `json:"without"`
	Counts  []VersionCount `json:"counts"`
}

// VersionCount counts the stacks that had a flap under a plugin version, and those that did not.
type VersionCount struct {
	Version string `json:"version"`
	With    int    `json:"with"`
	Without int    `json:"without"`
}

// BlamedUpgrade is the plugin version with which a flap begins.
type BlamedUpgrade struct {
	From []string `json:"from"`
	To   string   `json:"to"`
	// Began counts the stacks in which it began at its first chance, of the Upgraded that took the step.
	Began    int `json:"began"`
	Upgraded int `json:"upgraded"`
}

// Survey is Flapping for one stack of many.
func (h *History) Survey(f Filter) (*Survey, error) {
	s, err := h.scope(f)
	if err != nil {
		return nil, err
	}
	flaps := flap.NewFinder(h.history).Find(s)
	return &Survey{lists.Map(flaps, h.flap), fleet.NewSurvey(h.history, flaps, (*flap.Verdict).Reason)}, nil
}

// Patterns groups the flaps of many stacks: the harmful ones first, and then the most widespread.
func Patterns(surveys []*Survey) []Pattern {
	surveyed := lists.Map(surveys, func(s *Survey) *fleet.Survey { return s.survey })
	return lists.Map(fleet.Patterns(surveyed), patternOf)
}

func patternOf(found *fleet.Pattern) Pattern {
	versions := ProviderVersions{With: []string{}, Without: []string{}, Counts: []VersionCount{}}
	for _, count := range found.Versions {
		versions.Counts = append(versions.Counts, VersionCount(count))
		if count.With > 0 {
			versions.With = append(versions.With, count.Version)
		} else {
			versions.Without = append(versions.Without, count.Version)
		}
	}
	return Pattern{
		Type: found.Type, Path: found.Path, Cause: found.Cause, Reason: found.Reason, Effect: found.Effect,
		Stacks: listOf(found.Stacks), Stopped: listOf(found.Stopped), ProviderVersions: versions, Upgrade: (*BlamedUpgrade)(found.Blame),
	}
}
