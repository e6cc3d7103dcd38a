package files

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stackhist/hist/internal/state"
)

// document is the little that grouping and ordering need of any of Pulumi's envelopes.
type document struct {
	Version    json.RawMessage `json:"version"`
	Deployment *deployment     `json:"deployment"`
	Checkpoint *checkpoint     `json:"checkpoint"`
	checkpoint                 // the oldest files have no envelope
}

type checkpoint struct {
	Stack  string      `json:"stack"`
	Target string      `json:"target"` // the oldest files' word for it
	Latest *deployment `json:"latest"`
}

func (c *checkpoint) name() string { return cmp.Or(c.Stack, c.Target) }

type deployment struct {
	Manifest struct {
		Time string `json:"time"`
	} `json:"manifest"`
	Time      string `json:"time"` // the oldest files have no manifest
	Resources []struct {
		URN  string `json:"urn"`
		Type string `json:"type"`
		ID   string `json:"id"`
	} `json:"resources"`

	// claimedStack is a checkpoint's own idea of its name, which a rename leaves stale.
	claimedStack string
}

// emptyExport is the export of a stack that was never deployed.
var emptyExport = regexp.MustCompile(`^\{\s*"version"\s*:\s*\d+\s*,\s*"deployment"\s*:\s*null\s*\}$`)

// deployment returns nil if the document is no state.
func (doc *document) deployment(text []byte) *deployment {
	held := doc.Checkpoint
	switch {
	case doc.Deployment != nil && doc.Version != nil:
		return doc.Deployment
	case emptyExport.Match(text):
		return &deployment{}
	case held == nil && doc.Latest != nil && (doc.name() != "" || !doc.Latest.time().IsZero() || doc.Latest.stack().Stack != ""):
		held = &doc.checkpoint
	case held == nil || held.name() == "" && held.Latest == nil:
		return nil
	}
	if held.Latest == nil {
		held.Latest = &deployment{}
	}
	held.Latest.claimedStack = held.name()
	return held.Latest
}

func (d *deployment) time() time.Time {
	t, _ := time.Parse(time.RFC3339, cmp.Or(d.Manifest.Time, d.Time))
	return t
}

// stack returns the project and stack in the URNs, or nothing for an empty state.
func (d *deployment) stack() state.StackName {
	for _, resource := range d.Resources {
		if name := stackInText([]byte(resource.URN)); name.Stack != "" {
			return name
		}
	}
	return state.StackName{}
}

var urnStart = regexp.MustCompile(`urn:pulumi:([^:"\s]+)::([^:"\n]+)::`)

func stackInText(text []byte) state.StackName {
	match := urnStart.FindSubmatch(text)
	if match == nil {
		return state.StackName{}
	}
	return state.StackName{Project: string(match[2]), Stack: string(match[1])}
}

var seed = maphash.MakeSeed()

// identifiers are a state's ids, hashed and sorted. They tell deployments apart.
type identifiers struct{ providers, resources []uint64 }

func (d *deployment) identifiers() identifiers {
	var ids identifiers
	for _, resource := range d.Resources {
		if resource.ID == "" {
			continue
		}
		list := &ids.resources
		if strings.HasPrefix(resource.Type, "pulumi:providers:") {
			list = &ids.providers
		}
		*list = append(*list, maphash.String(seed, resource.Type+" "+resource.ID))
	}
	slices.Sort(ids.providers)
	slices.Sort(ids.resources)
	return ids
}

// confidential matches, in compact JSON, the values that the index does not keep: plaintext
// secrets, and the command line and environment of an integrity error.
var confidential = []*regexp.Regexp{
	regexp.MustCompile(`"plaintext":` + jsonString),
	regexp.MustCompile(`"integrity_error":\{(?:` + jsonString + `|[^"{}]|\{(?:` + jsonString + `|[^"{}])*\})*\}`),
}

const jsonString = `"(?:[^"\\]|\\.)*"`

// digest is the same however a state was saved, and lets no guess at a secret be tested.
func digest(validJSON []byte) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, validJSON)
	text := compact.Bytes()
	for _, pattern := range confidential {
		if pattern.Match(text) {
			text = pattern.ReplaceAllLiteral(text, nil)
		}
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}
