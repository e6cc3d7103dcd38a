// Package synthetic makes up large histories for benchmarks. A shape always gives the same bytes.
//
// As in real histories, each run changes few resources, yet the checkpoints differ everywhere:
// resources swap places, secrets get fresh ciphertext, and dependency lists change their order.
package synthetic

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// Shape describes the history of one stack.
type Shape struct {
	// Resources must be at least 50.
	Resources, Versions int
	Twist               Twist
	// Size is the bytes of a huge property, or the members of a list.
	Size int
	// Project defaults to "bench". The stack is "prod".
	Project string
	Gzip    bool
}

// Twist is something unkind that a history does.
type Twist int

const (
	// Everyday holds drift, flapping, replacements and a provider that goes missing for a while.
	// The others hold only what their names say, on top of ordinary releases.
	Everyday Twist = iota
	Indented
	// Upgrades gives every resource a new provider and new properties at every tenth version.
	Upgrades
	ShiftingPositions
	// HugeProperty changes a few bytes of a JSON document in a string at every version.
	HugeProperty
	// HugeBlob and HugeText do so to a string of one line, and to one of many.
	HugeBlob
	HugeText
	// LongList shuffles a list of strings and a list of objects at every version.
	LongList
	// ListDrift has each refresh change every member of a list of objects.
	ListDrift
	// MassDrift has each refresh change and tag every resource, and MassDeletion find every one gone.
	MassDrift
	MassDeletion
	// WideCascade replaces the provider and all its resources at every fifth version, and
	// DeepCascade a chain in which each resource reads the one before.
	WideCascade
	DeepCascade
	// Churn replaces every resource at every version, for an input of its own.
	Churn
)

// Planted counts the findings that an Everyday history holds.
type Planted struct{ Refs, Flapping, Drift, Replacements int }

// History plays a shape, one version at a time.
type History struct {
	Shape
	Planted Planted

	random   *rand.Rand
	version  int
	counts   map[string]int
	services []*service
	provider provider
	// missing is set while the provider is left out of the state.
	missing bool
	// drifted are the services that the next update puts right.
	drifted []*service
}

const (
	refreshEvery = 5
	replaceEvery = 20
	// The first services have parts to play, and releases leave them alone.
	flappers = 3
	reserved = 5
	// tier is how many services in a row are independent of each other, and so can swap places.
	tier = 20
)

// New returns a history that has no version yet.
func New(shape Shape) *History {
	if shape.Project == "" {
		shape.Project = "bench"
	}
	h := &History{Shape: shape, random: rand.New(rand.NewPCG(1, uint64(shape.Resources)))}
	h.provider = provider{id: h.token(32), born: 1}
	for i := range shape.Resources - 2 { // the stack and its provider count too
		s := h.newService(i)
		switch {
		case shape.Twist == DeepCascade && i > 0:
			s.reads = []*service{h.services[i-1]}
		case shape.Twist == Churn:
		case i >= 2*tier: // nothing reads the first tier, which holds the reserved ones
			above := h.services[(i/tier-1)*tier:]
			at := h.random.IntN(tier)
			s.reads = []*service{above[at], above[(at+1)%tier]}
		}
		h.services = append(h.services, s)
	}
	return h
}

// Stack returns the stack's name.
func (h *History) Stack() string { return h.Project + "/prod" }

// Busiest returns the name of a resource that the twist is about, or that flaps.
func (h *History) Busiest() string { return h.services[0].name }

// Ordinary returns the name of a resource that only releases change.
func (h *History) Ordinary() string { return h.services[len(h.services)/2].name }

// RareText returns a text that one resource holds, and CommonText is one that all do.
func (h *History) RareText() string { return h.services[len(h.services)/2].roleID }

const CommonText = "arn:aws"

// Failure returns what Pulumi printed while the provider was missing.
func (h *History) Failure() string {
	return fmt.Sprintf("error: snapshot integrity failure; refusing to use it: resource %s refers to unknown provider %s\n",
		h.services[0].urn, h.providerRef())
}

func (h *History) token(digits int) string {
	text := make([]byte, digits)
	for i := range text {
		text[i] = "0123456789abcdef"[h.random.IntN(16)]
	}
	return string(text)
}

// ended returns when a version's run ended. There are three a day.
func ended(version int) time.Time {
	return time.Date(2024, time.January, 1, 8*version, 0, 0, 0, time.UTC)
}

func (h *History) isRefresh() bool { return h.version%refreshEvery == 0 && h.Twist != Churn }

// Next plays one more run.
func (h *History) Next() {
	h.version++
	h.counts = map[string]int{}
	switch {
	case h.version == 1:
		h.counts["create"] = h.Resources
	case h.isRefresh():
		h.refresh()
	default:
		h.update()
	}
	h.twist()
}

func (h *History) touch(s *service) {
	s.modified = h.version
	h.counts["update"]++
}

func (h *History) pick() *service {
	return h.services[reserved+h.random.IntN(len(h.services)-reserved)]
}

func (h *History) update() {
	for _, s := range h.drifted {
		if s.gone {
			s.born, s.modified = h.version, h.version
			h.counts["create"]++
		} else {
			h.touch(s)
		}
		s.replicas, s.gone = usualReplicas, false
	}
	h.drifted = nil
	for range max(1, len(h.services)/100) {
		s := h.pick()
		s.release = h.version
		h.touch(s)
	}
}

func (h *History) refresh() {
	switch h.Twist {
	case Everyday:
		h.drifted = []*service{h.pick()}
		h.Planted.Drift++
	case MassDrift, MassDeletion:
		h.drifted = h.services
	}
	for _, s := range h.drifted {
		if s.replicas, s.gone = usualReplicas+h.version, h.Twist == MassDeletion; s.gone {
			h.counts["delete"]++
		} else {
			h.touch(s)
		}
	}
}

func (h *History) replace(s *service) {
	s.id, s.born, s.modified = h.token(20), h.version, h.version
	h.counts["replace"]++
	h.Planted.Replacements++
}

func (h *History) twist() {
	first := h.services[0]
	cascades := h.version%refreshEvery == 3
	switch {
	case h.Twist == Everyday:
		h.everyday()
	case h.Twist == Upgrades && h.version%10 == 3:
		h.provider = provider{id: h.token(32), born: h.version, release: h.provider.release + 1}
		for _, s := range h.services {
			h.touch(s)
		}
	case h.Twist == HugeProperty && !h.isRefresh():
		first.extra = h.document(first.extra)
		h.touch(first)
	case h.Twist == HugeBlob && !h.isRefresh():
		first.extra = h.text(first.extra, "")
		h.touch(first)
	case h.Twist == HugeText && !h.isRefresh():
		first.extra = h.text(first.extra, `\n`)
		h.touch(first)
	case h.Twist == Churn && h.version > 1:
		for _, s := range h.services {
			s.zone = h.version
			h.replace(s)
		}
	case h.Twist == LongList:
		first.extra = h.lists(h.random.Perm(h.Size), "allow")
		h.touch(first)
	case h.Twist == ListDrift && h.version%refreshEvery <= 1:
		order := h.random.Perm(h.Size)
		slices.Sort(order)
		first.extra = h.lists(order, map[bool]string{false: "allow", true: "deny"}[h.isRefresh()])
		h.touch(first)
	case h.Twist == WideCascade && cascades:
		h.provider.id, h.provider.born, h.provider.zone = h.token(32), h.version, h.version
		h.counts["replace"]++
		for _, s := range h.services {
			h.replace(s)
		}
	case h.Twist == DeepCascade && cascades:
		first.zone = h.version
		for _, s := range h.services {
			h.replace(s)
		}
	}
}

func (h *History) everyday() {
	for _, s := range h.services[:flappers] {
		if s.reversed != h.isRefresh() {
			s.reversed = h.isRefresh()
			h.touch(s)
		}
	}
	if h.version == 2*refreshEvery {
		h.Planted.Flapping = flappers
	}
	if h.missing = h.version%100 == 12; h.missing {
		h.Planted.Refs++
	}
	if h.version%replaceEvery != 3 {
		return
	}
	root := h.services[tier+h.random.IntN(len(h.services)-tier)]
	root.zone = h.version
	h.replace(root)
	for _, s := range h.services {
		if len(s.reads) > 0 && s.source() == root {
			h.replace(s)
			for _, reader := range h.services {
				if len(reader.reads) > 0 && reader.source() == s {
					h.touch(reader)
				}
			}
		}
	}
}
