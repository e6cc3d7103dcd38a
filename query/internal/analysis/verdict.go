package analysis

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/history"
)

// Severity says how much a finding matters now.
type Severity string

// The severities, worst first.
const (
	Critical Severity = "critical"
	Warning  Severity = "warning"
	Info     Severity = "info"
)

// Rank is 0 for the worst severity.
func (s Severity) Rank() int { return slices.Index([]Severity{Critical, Warning, Info}, s) }

// Head is the part that every verdict embeds.
type Head struct {
	// ID stays the same as the history grows, and when the index is built anew.
	ID       string
	Severity Severity
	// Open is set while the verdict still holds in the latest version.
	Open bool
	// EchoOf is the id of the verdict that this one only follows from.
	EchoOf string
}

// Common returns the head itself.
func (h *Head) Common() *Head { return h }

// Settle marks something that is over.
func (h *Head) Settle() { h.Open, h.Severity = false, Info }

// Verdict is what an analysis found.
type Verdict interface {
	Common() *Head
	// Places returns where in the history it shows. An origin comes before what follows from it.
	Places(*history.History) []Place
	// Describe puts it into words.
	Describe(*describe.Writer) describe.Text
}

// New starts a verdict that has severity while it is open. Its id is made of a prefix and of parts,
// which must not depend on labels or on later versions.
func New(prefix string, open bool, severity Severity, parts ...string) Head {
	if !open {
		severity = Info
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return Head{ID: prefix + "-" + hex.EncodeToString(sum[:5]), Severity: severity, Open: open}
}

// WorseFirst orders verdicts by whether they are open, and then by severity.
func WorseFirst(a, b *Head) int {
	return cmp.Or(lists.TrueFirst(a.Open, b.Open), a.Severity.Rank()-b.Severity.Rank())
}

// Place is a span of versions in which a verdict shows on a resource.
type Place struct {
	// Identity is nil for the stack as a whole.
	Identity *index.Identity
	// First and Last are included.
	First, Last int
	// Origin is set for the resource that the others follow.
	Origin bool
}

// At returns the place of one resource in one version.
func At(id *index.Identity, ordinal int) Place {
	return Place{Identity: id, First: ordinal, Last: ordinal}
}

// AtURNs returns the places of some resources in one version.
func AtURNs(h *history.History, ordinal int, urns ...history.URN) []Place {
	return lists.Map(urns, func(urn history.URN) Place { return At(h.Holder(urn, ordinal), ordinal) })
}

// LastOf returns the last version of a span that ends at until, which may be index.Never.
func LastOf(h *history.History, until int) int {
	if until == index.Never {
		return h.Latest()
	}
	return until - 1
}
