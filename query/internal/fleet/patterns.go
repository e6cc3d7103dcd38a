package fleet

import (
	"cmp"
	"slices"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/analysis/flap"
)

// Pattern is one flap in all the stacks that have it.
type Pattern struct {
	Type, Path, Reason string
	Cause              flap.Cause
	// Effect is the worst that it has anywhere.
	Effect flap.Effect
	// Stacks have it now, and Stopped used to.
	Stacks, Stopped []string
	Versions        []VersionCount
	// Blame is set if the flap begins with an upgrade.
	Blame *Blame
}

// VersionCount counts the stacks in which a flap showed under a plugin version, and those in which
// it had the chance and did not.
type VersionCount struct {
	Version       string
	With, Without int
}

// Blame is the upgrade with which a flap begins.
type Blame struct {
	From []string
	To   string
	// Began counts the stacks in which it began so, of the Upgraded that took that step and had the chance.
	Began, Upgraded int
}

// fewestOnsets is in how many stacks a flap must begin with an upgrade before that is no coincidence.
const fewestOnsets = 2

type patternKey struct {
	resourceType, path string
	cause              flap.Cause
}

func (s sighting) key() patternKey {
	return patternKey{s.resourceType, state.WithoutIndexes(s.path), s.cause}
}

// Patterns groups the flaps of many stacks: the harmful ones first, and then the most widespread.
func Patterns(surveys []*Survey) []*Pattern {
	var keys []patternKey
	seen := map[patternKey]map[*Survey][]sighting{}
	for _, survey := range surveys {
		for _, s := range survey.sightings {
			if seen[s.key()] == nil {
				keys, seen[s.key()] = append(keys, s.key()), map[*Survey][]sighting{}
			}
			seen[s.key()][survey] = append(seen[s.key()][survey], s)
		}
	}
	patterns := lists.Map(keys, func(key patternKey) *Pattern { return newPattern(surveys, seen[key]) })
	slices.SortStableFunc(patterns, func(a, b *Pattern) int {
		return cmp.Or(
			lists.TrueFirst(len(a.Stacks) > 0, len(b.Stacks) > 0), lists.TrueFirst(a.Effect != flap.Harmless, b.Effect != flap.Harmless),
			len(b.Stacks)-len(a.Stacks), a.Effect.Rank()-b.Effect.Rank(),
		)
	})
	return patterns
}

// record is what one stack shows of one pattern: the plugin versions with it and without it.
type record struct {
	with, without []string
	upgrade       *flap.Upgrade
}

func newPattern(surveys []*Survey, seen map[*Survey][]sighting) *Pattern {
	first := seen[surveys[slices.IndexFunc(surveys, func(s *Survey) bool { return len(seen[s]) > 0 })]][0]
	p := &Pattern{Type: first.resourceType, Path: first.path, Reason: first.reason, Cause: first.cause, Effect: flap.Harmless}
	records := make([]record, len(surveys))
	for i, survey := range surveys {
		if len(seen[survey]) == 0 {
			records[i].without = survey.spared(first)
			continue
		}
		records[i] = p.add(survey.Stack, seen[survey])
	}
	p.Versions = countVersions(records)
	p.Blame = blameUpgrade(records)
	return p
}

func (p *Pattern) add(stack string, sightings []sighting) record {
	var r record
	open := false
	for _, s := range sightings {
		r.with, r.without, r.upgrade = append(r.with, s.with...), append(r.without, s.without...), cmp.Or(r.upgrade, s.upgrade)
		open = open || s.open
		if s.effect.Rank() < p.Effect.Rank() {
			p.Effect = s.effect
		}
	}
	if open {
		p.Stacks = append(p.Stacks, stack)
	} else {
		p.Stopped = append(p.Stopped, stack)
	}
	r.without = lists.Where(r.without, func(version string) bool { return !slices.Contains(r.with, version) })
	return r
}

// spared returns the plugin versions under which a stack could have had a flap that it lacks.
func (s *Survey) spared(elsewhere sighting) []string {
	e := s.exposures[elsewhere.resourceType]
	needsInput := elsewhere.cause != flap.DefaultInjection && elsewhere.path != ""
	if e == nil || needsInput && !slices.Contains(e.inputs, state.Property(elsewhere.path)) {
		return nil
	}
	var versions []string
	for _, t := range e.trials {
		if t.chances.Enough(elsewhere.needsRefresh) {
			versions = append(versions, t.version)
		}
	}
	return versions
}

func countVersions(records []record) []VersionCount {
	with, without := map[string]int{}, map[string]int{}
	var versions []string
	for _, r := range records {
		for _, version := range lists.Distinct(r.with) {
			with[version]++
		}
		for _, version := range lists.Distinct(r.without) {
			without[version]++
		}
		versions = lists.Distinct(slices.Concat(versions, r.with, r.without))
	}
	versions = lists.Where(versions, func(version string) bool { return version != "" })
	slices.SortFunc(versions, providers.CompareVersions)
	return lists.Map(versions, func(version string) VersionCount { return VersionCount{version, with[version], without[version]} })
}

// blameUpgrade names a plugin version if the flap began with it in most stacks that took it, and no
// stack has had the flap under an older one.
func blameUpgrade(records []record) *Blame {
	began := lists.Where(records, func(r record) bool { return r.upgrade != nil })
	if len(began) < fewestOnsets {
		return nil
	}
	first := slices.MinFunc(began, func(a, b record) int { return providers.CompareVersions(a.upgrade.To, b.upgrade.To) })
	b := &Blame{To: first.upgrade.To, Began: len(began)}
	isOlder := func(version string) bool { return version != "" && providers.CompareVersions(version, b.To) < 0 }
	isNewer := func(version string) bool { return version != "" && !isOlder(version) }
	for _, r := range records {
		if slices.ContainsFunc(r.with, isOlder) {
			return nil
		}
		if r.upgrade != nil {
			b.From = append(b.From, r.upgrade.From)
		}
		if r.upgrade != nil || slices.ContainsFunc(r.without, isOlder) && slices.ContainsFunc(slices.Concat(r.with, r.without), isNewer) {
			b.Upgraded++
		}
	}
	if 2*b.Began <= b.Upgraded {
		return nil
	}
	b.From = lists.Distinct(b.From)
	slices.SortFunc(b.From, providers.CompareVersions)
	return b
}
