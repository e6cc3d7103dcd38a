// Package integrity applies the rules of Pulumi's two snapshot checks, the one on reading and the one
// on writing. Pulumi stops at the first fault; this finds them all, and groups them by what they point at.
package integrity

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
)

// Kinds of fault. The first seven are references, named after the field that holds them.
const (
	Provider           = "provider"
	Parent             = "parent"
	Dependency         = "dependency"
	PropertyDependency = "propertyDependency"
	DeletedWith        = "deletedWith"
	ReplaceWith        = "replaceWith"
	ExtensionRef       = "extensionRef"
	Duplicate          = "duplicate"
	Malformed          = "malformed"
)

// Problems that a reference can have.
const (
	Missing    = "missing"
	OutOfOrder = "comes later"
)

// Fault is one kind of violation, with one target.
type Fault struct {
	Kind string
	// Target is a URN, a provider reference or a key of the state's extensions. For a malformed
	// snapshot it is the URN or a word for the place.
	Target string
	// Problem is Missing or OutOfOrder for a reference, and otherwise says what is wrong.
	Problem   string
	Referrers []state.URN
}

// Check returns every fault of a snapshot, in order of first appearance.
func Check(snapshot *state.Snapshot) []Fault { return new(Checker).Check(snapshot) }

// Checker checks a series of snapshots. It looks up the targets of a resource once, for as long
// as the snapshots share its body and links. The zero value is ready to use.
type Checker struct {
	targets   map[target]int32 // positions in sightings
	sightings []sighting
	bodies    map[*state.Body]*resolved
	round     int32
	// held counts the bytes that the maps keep alive. They are dropped when it passes room.
	held, room int
}

type target struct {
	name       string
	isProvider bool
}

// sighting says in which round a target was last passed, and last passed as a live resource.
type sighting struct{ seen, live int32 }

// resolved holds the sightings that a resource needs and sets. It is small, since a check of a sound
// snapshot reads little else.
type resolved struct {
	links                     *state.Links
	needs                     []int32
	self, asProvider          int32
	live, malformed, extended bool
}

// Check returns every fault of the next snapshot, in order of first appearance.
func (c *Checker) Check(snapshot *state.Snapshot) []Fault {
	if c.held >= c.room {
		*c = Checker{targets: map[target]int32{}, bodies: make(map[*state.Body]*resolved, len(snapshot.Resources))}
		defer func() { c.room = c.held + c.held/2 }()
	}
	c.round++
	var found faults
	checkFrame(snapshot, &found)
	unseen := func(at int32) bool { return c.sightings[at].seen != c.round }
	for i, r := range snapshot.Resources {
		entry := c.resolve(r)
		if entry.malformed {
			place := string(r.URN)
			if place == "" {
				place = fmt.Sprintf("resource %d", i+1)
			}
			found.add(Malformed, place, malformation(r), r.URN)
		}
		// Pulumi's checks let this pass, but its engine stops at it.
		if entry.extended && snapshot.Extension(r.ExtensionRef()) == nil {
			found.add(ExtensionRef, r.ExtensionRef(), Missing, r.URN)
		}
		if slices.ContainsFunc(entry.needs, unseen) {
			eachReference(r, func(kind, name string) {
				if unseen(c.position(name, kind == Provider)) {
					found.add(kind, name, "", r.URN)
				}
			})
		}
		self := &c.sightings[entry.self]
		if entry.live {
			if self.live == c.round {
				found.add(Duplicate, string(r.URN), "live more than once", r.URN)
			}
			self.live = c.round
		}
		self.seen, c.sightings[entry.asProvider].seen = c.round, c.round
	}
	for i, fault := range found.list {
		if fault.Problem == "" {
			found.list[i].Problem = OutOfOrder
			if unseen(c.position(fault.Target, fault.Kind == Provider)) {
				found.list[i].Problem = Missing
			}
		}
	}
	return found.list
}

func (c *Checker) position(name string, isProvider bool) int32 {
	key := target{name, isProvider}
	at, known := c.targets[key]
	if !known {
		at = int32(len(c.sightings))
		c.targets[key], c.sightings = at, append(c.sightings, sighting{})
		c.held += len(name)
	}
	return at
}

// ProviderRef returns the reference that a provider's entry satisfies.
func ProviderRef(provider *state.Resource) state.ProviderRef {
	if provider.ID == "" {
		return state.NewProviderRef(provider.URN, state.UnknownMarker)
	}
	return provider.Ref()
}

func (c *Checker) resolve(r *state.Resource) *resolved {
	entry := c.bodies[r.Body]
	if entry == nil {
		self := c.position(string(r.URN), false)
		entry = &resolved{self: self, asProvider: self, live: !r.Delete && r.URN != "", extended: r.ExtensionRef() != ""}
		if state.IsProviderType(r.Type) {
			entry.asProvider = c.position(string(ProviderRef(r)), true)
		}
		c.bodies[r.Body] = entry
		c.held += len(r.Text) + len(r.LinksText)
	}
	if entry.links != r.Links {
		entry.links, entry.needs, entry.malformed = r.Links, entry.needs[:0], malformation(r) != ""
		eachReference(r, func(kind, name string) { entry.needs = append(entry.needs, c.position(name, kind == Provider)) })
	}
	return entry
}

func eachReference(r *state.Resource, visit func(kind, name string)) {
	refer := func(kind string, names ...state.URN) {
		for _, name := range names {
			if name != "" {
				visit(kind, string(name))
			}
		}
	}
	if !r.PendingReplacement { // Pulumi waives the provider of what is already deleted
		refer(Provider, state.URN(r.Provider))
	}
	refer(Parent, r.Parent)
	refer(Dependency, r.Dependencies...)
	for _, dependency := range r.PropertyDependencies {
		refer(PropertyDependency, dependency.On)
	}
	refer(DeletedWith, r.DeletedWith)
	refer(ReplaceWith, r.ReplaceWith...)
}

func malformation(r *state.Resource) string {
	switch {
	case r.URN == "":
		return "has no URN"
	case r.Type == "":
		return "has no type"
	case !r.Custom && r.ID != "":
		return "is a component, yet has an id"
	case state.IsProviderType(r.Type) && !r.URN.IsProvider():
		return "is a provider, yet its URN is not that of one"
	case r.PendingReplacement && r.Provider != "" && !r.Provider.URN().IsProvider():
		return "has a provider reference that names no provider" // any other resource's counts as missing
	case HasEmptyDependency(r):
		return "has an empty URN among its dependencies"
	}
	return ""
}

// HasEmptyDependency finds a fault that Pulumi passes over when it reads a state, and refuses when it
// next writes one. It does not mind an empty URN in replaceWith.
func HasEmptyDependency(r *state.Resource) bool {
	isEmpty := func(d state.PropertyDependency) bool { return d.On == "" }
	return slices.Contains(r.Dependencies, "") || slices.ContainsFunc(r.PropertyDependencies, isEmpty)
}

func checkFrame(snapshot *state.Snapshot, found *faults) {
	magic := ""
	if version := snapshot.Manifest("version"); version != "" {
		sum := sha256.Sum256([]byte(version))
		magic = hex.EncodeToString(sum[:])
	}
	if snapshot.Manifest("magic") != magic {
		found.add(Malformed, "manifest", "has a magic cookie that does not match its version", "")
	}
	seen := map[string]bool{"": true}
	for snippet := range rawjson.Elements(rawjson.Member(snapshot.Deployment(), "snippets")) {
		uuid := rawjson.String(rawjson.Member(snippet, "uuid"))
		if seen[uuid] {
			found.add(Malformed, "snippets", "has a missing or repeated uuid", "")
		}
		seen[uuid] = true
	}
}

type faults struct {
	list   []Fault
	places map[[2]string]int
	listed map[referrer]bool
}

type referrer struct {
	fault int
	urn   state.URN
}

func (f *faults) add(kind, target, problem string, from state.URN) {
	if f.places == nil {
		f.places, f.listed = map[[2]string]int{}, map[referrer]bool{}
	}
	at, known := f.places[[2]string{kind, target}]
	if !known {
		at = len(f.list)
		f.places[[2]string{kind, target}] = at
		f.list = append(f.list, Fault{Kind: kind, Target: target, Problem: problem})
	}
	if key := (referrer{at, from}); from != "" && !f.listed[key] {
		f.listed[key] = true
		f.list[at].Referrers = append(f.list[at].Referrers, from)
	}
}
