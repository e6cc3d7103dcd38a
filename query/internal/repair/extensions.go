package repair

import (
	"bytes"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/integrity"
	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
)

// Extension is an entry of the state's extensions that resources name and the state lacks.
type Extension struct {
	Ref string
	// Ordinal is the last version that has it, or index.Never.
	Ordinal int
}

func (Extension) grounds() {}

// mendExtension copies a missing extension from the history. Pulumi drops one along with its last
// user, so a restored resource often lacks it. The key is a hash of the entry, so any version's will do.
func (m *mender) mendExtension(fault integrity.Fault) {
	for ordinal := m.LastBefore(index.Never); ordinal != index.Never; ordinal = m.Previous(ordinal) {
		if entry := m.Reader.Frame(ordinal).Extension(fault.Target); entry != nil {
			extensions := withMember(rawjson.Member(m.deployment, "extensions"), fault.Target, entry)
			m.deployment = withMember(m.deployment, "extensions", extensions)
			m.declareFeatures([]string{extensionFeature})
			m.edit(ExtensionRestored, fault.Referrers, Extension{fault.Target, ordinal}, fault.Target).To = fault.Target
			return
		}
	}
	m.stuck[fault.Target] = true
	m.block(fault.Kind, fault.Referrers, Extension{fault.Target, index.Never})
}

// A state lists the features that it uses, so that an older Pulumi refuses it and does not drop
// what it cannot read. The list exists from this schema on.
const (
	schemaWithFeatures = "4"
	extensionFeature   = "extensionParameterization"
	byteStringFeature  = "byteString"
)

// featureOfMember follows ApplyFeatures in Pulumi's pkg/resource/stack.
var featureOfMember = map[string]string{
	"refreshBeforeUpdate": "refreshBeforeUpdate", "viewOf": "views", "resourceHooks": "hooks", "taint": "taint",
	"replaceWith": "replaceWith", "extensionRef": extensionFeature, "snippetID": "snippets-prototype",
}

// featuresOf returns the features of a state that one of its resources uses. A secret may hide a byte string.
func featuresOf(r *state.Resource, from *state.Snapshot) []string {
	var used []string
	for _, member := range r.Others {
		used = append(used, featureOfMember[string(member.Key)])
	}
	if len(r.Secrets) > 0 || bytes.Contains(r.Text, []byte(sig.ByteString)) {
		used = append(used, byteStringFeature)
	}
	return slices.DeleteFunc(from.Features(), func(feature string) bool { return !slices.Contains(used, feature) })
}

// declareFeatures adds to the features that the draft lists.
func (d *draft) declareFeatures(features []string) {
	if len(features) == 0 {
		return
	}
	declared := (&state.Snapshot{Frame: d.envelope}).Features()
	if !slices.ContainsFunc(features, func(feature string) bool { return !slices.Contains(declared, feature) }) {
		return
	}
	features = append(features, declared...)
	slices.Sort(features)
	var envelope rawjson.Object // in Pulumi's order
	envelope.Add("version", []byte(schemaWithFeatures))
	envelope.Add("features", jsonText(slices.Compact(features)))
	for key, value := range rawjson.Members(d.envelope) {
		if string(key) != "version" && string(key) != "features" {
			envelope.Add(string(key), value)
		}
	}
	d.envelope = envelope.Bytes()
}
