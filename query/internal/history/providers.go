package history

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// Provider is a span in which a provider resource was live with one id.
type Provider struct {
	Identity *index.Identity
	ID       string
	// Until is the first version without it, or index.Never.
	From, Until int
	// Row is its last.
	Row uint64
}

// LiveAt reports whether a version has the provider, other than as an old copy.
func (p *Provider) LiveAt(ordinal int) bool { return within(ordinal, p.From, p.Until) }

func within(ordinal, from, until int) bool {
	return from <= ordinal && (until == index.Never || ordinal < until)
}

// Providers returns every provider that the stack has had, oldest first.
func (h *History) Providers() []*Provider {
	if h.providers != nil {
		return h.providers
	}
	h.providers = []*Provider{}
	for _, id := range h.AllIdentities() {
		// The first test is far quicker.
		if strings.Contains(string(id.URN()), "pulumi:providers:") && id.URN().IsProvider() {
			h.providers = append(h.providers, h.spansOf(id)...)
		}
	}
	slices.SortStableFunc(h.providers, func(a, b *Provider) int { return a.From - b.From })
	return h.providers
}

func (h *History) spansOf(id *index.Identity) []*Provider {
	var spans []*Provider
	var current *Provider
	for _, e := range h.Timeline(id) {
		cloudID := h.Record(e.After).ID
		if current != nil && (e.Deleted() || cloudID != current.ID) {
			current.Until, current = e.Ordinal, nil
		}
		if e.Deleted() {
			continue
		}
		if current == nil {
			current = &Provider{Identity: id, ID: cloudID, From: e.Ordinal, Until: index.Never}
			spans = append(spans, current)
		}
		current.Row = e.After
	}
	return spans
}

// ProviderOf returns the provider that a reference meant at a version, or nil if it was never live.
func (h *History) ProviderOf(ref state.ProviderRef, ordinal int) *Provider {
	urn, id := ref.Split()
	var found *Provider
	for _, p := range h.Providers() {
		if p.ID == id && (found == nil || p.From <= ordinal) && HadURN(p.Identity, func(had URN) bool { return had == urn }) {
			found = p
		}
	}
	return found
}

// UsersAt returns the resources that named a provider at a version.
func (h *History) UsersAt(p *Provider, ordinal int) []*index.Identity {
	var users []*index.Identity
	for _, use := range h.Reader.Users(p.ID) {
		if within(ordinal, use.From, use.Until) {
			users = append(users, h.Numbered(use.Identity))
		}
	}
	return users
}

// Successor returns the provider that an ended one's users moved to, else the next of its name, else nil.
func (h *History) Successor(p *Provider) *Provider {
	if p.Until == index.Never {
		return nil
	}
	for _, use := range slices.Backward(h.Reader.Users(p.ID)) {
		if use.Until <= p.From {
			continue
		}
		movedTo := h.RecordAt(h.Numbered(use.Identity), use.Until).Provider
		if next := h.ProviderOf(movedTo, use.Until); next != nil && next.ID != p.ID && next.LiveAt(p.Until) {
			return next
		}
	}
	for _, next := range h.Providers() {
		if next.Identity.Number == p.Identity.Number && next.From == p.Until {
			return next
		}
	}
	return nil
}

// PluginVersion returns the version that a provider's record names, or "".
func (r *Record) PluginVersion() string {
	version, _ := r.Side(diff.Inputs)["version"].(string)
	return version
}

// PluginVersionAt returns the version of the plugin behind a reference, or "".
func (h *History) PluginVersionAt(ref state.ProviderRef, ordinal int) string {
	p := h.ProviderOf(ref, ordinal)
	if p == nil { // a preview may not show a default provider, whose name has its version
		version, _ := strings.CutPrefix(ref.URN().Name(), "default_")
		if !ref.URN().IsDefaultProvider() || strings.Trim(version, "0123456789_") != "" {
			return ""
		}
		return strings.ReplaceAll(version, "_", ".")
	}
	return h.Record(cmp.Or(h.RowAt(p.Identity, ordinal), p.Row)).PluginVersion()
}

// SettingsThatDiffer returns what may keep one provider from standing in for another. Letter case
// and order count here, as in a profile's name or a chain of roles.
func SettingsThatDiffer(a, b *Record) []diff.Change {
	return lists.Where(diff.Properties(diff.Inputs, settingsOf(a), settingsOf(b)), func(c diff.Change) bool {
		return c.Unknown || c.Cosmetic == 0 || c.Cosmetic&(diff.Case|diff.Order) != 0
	})
}

// settingsOf returns a provider's inputs without what only picks its plugin. The engine's own
// settings count: they can parameterize the plugin, or map its credentials.
func settingsOf(provider *Record) map[string]any {
	config := maps.Clone(provider.Side(diff.Inputs))
	settings, _ := config["__internal"].(map[string]any)
	settings = maps.Clone(settings)
	for _, key := range []string{"version", "pluginDownloadURL", "pluginChecksums"} {
		delete(config, key)
		delete(settings, key)
	}
	for key, value := range settings {
		config["engine_"+key] = value
	}
	return config
}

// Ref returns the reference to the provider under its last URN.
func (p *Provider) Ref() state.ProviderRef { return state.NewProviderRef(p.Identity.URN(), p.ID) }
