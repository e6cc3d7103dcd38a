package query

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/words"
)

// Provider is one instance of a provider: a URN with one id.
type Provider struct {
	URN     URN    `json:"urn"`
	ID      string `json:"id"`
	Package string `json:"package"`
	// PluginVersion is the last that it was recorded with.
	PluginVersion string `json:"plugin_version"`
	// It was live from Since, and no longer at Until.
	Since string  `json:"since"`
	Until *string `json:"until"`
	// Config is its last configuration, and Changes is how that changed while it lived.
	Config  Value            `json:"config"`
	Changes []ProviderChange `json:"changes"`
	// Users are the resources that name it now or, if none does, those that did when it was last live.
	Users []URN `json:"users"`
	// InUse is set if any resource still names it.
	InUse bool `json:"in_use"`
	// Successor is the reference, URN and id, of the provider that took over.
	Successor string `json:"successor,omitempty"`
}

// ProviderChange is a change of a provider's configuration.
type ProviderChange struct {
	Version string `json:"version"`
	Change
}

// instance is a span in which a provider's identity was live with one id.
type instance struct {
	identity    *index.Identity
	id          string
	from, until int
	// row is its last.
	row uint64
}

func (p *instance) liveAt(ordinal int) bool {
	return p.from <= ordinal && (p.until == index.Never || ordinal < p.until)
}

func (p *instance) name() string {
	return p.identity.URN().Short() + " (id " + words.ShortID(p.id) + ")"
}

func packageOf(provider URN) string {
	kind := provider.Type()
	return kind[strings.LastIndexByte(kind, ':')+1:]
}

// providerInstances returns every provider that the stack has had, oldest first.
func (h *History) providerInstances() []*instance {
	if h.instances != nil {
		return h.instances
	}
	h.instances = []*instance{}
	for _, id := range h.reader.Identities() {
		if !strings.Contains(string(id.URN()), "pulumi:providers:") || !id.URN().IsProvider() {
			continue
		}
		var current *instance
		for _, e := range h.timeline(id) {
			cloudID := h.record(e.After).ID
			if current != nil && (e.Deleted() || cloudID != current.id) {
				current.until, current = e.Ordinal, nil
			}
			if e.Deleted() {
				continue
			}
			if current == nil {
				current = &instance{identity: id, id: cloudID, from: e.Ordinal, until: index.Never}
				h.instances = append(h.instances, current)
			}
			current.row = e.After
		}
	}
	slices.SortStableFunc(h.instances, func(a, b *instance) int { return a.from - b.from })
	return h.instances
}

// instanceOf returns the provider that a reference meant at a version, or nil if it was never live.
func (h *History) instanceOf(ref state.ProviderRef, ordinal int) *instance {
	urn, id := ref.Split()
	var found *instance
	for _, p := range h.providerInstances() {
		if p.id == id && (found == nil || p.from <= ordinal) && byURN(func(had URN) bool { return had == urn })(p.identity) {
			found = p
		}
	}
	return found
}

// usersAt returns the resources that named a provider at a version.
func (h *History) usersAt(p *instance, ordinal int) []*index.Identity {
	uses := lists.Where(h.reader.Users(p.id), func(use index.Use) bool {
		return use.From <= ordinal && (use.Until == index.Never || ordinal < use.Until)
	})
	return lists.Map(uses, func(use index.Use) *index.Identity { return h.reader.Identities()[use.Identity] })
}

// configDifferences returns the settings that may be blamed when one provider takes another's place.
// It errs towards too few, where settingsThatDiffer, which guards a repair, errs towards too many.
func (h *History) configDifferences(a, b *instance) []diff.Change {
	return lists.Where(diff.Properties(diff.Inputs, h.record(a.row).side(diff.Inputs), h.record(b.row).side(diff.Inputs)), func(c diff.Change) bool {
		return c.Cosmetic == 0 && !isPluginDetail(c.Path.String())
	})
}

func isPluginDetail(path string) bool { return path == "version" || path == "pluginDownloadURL" }

func pluginVersion(provider *record) string {
	version, _ := provider.side(diff.Inputs)["version"].(string)
	return version
}

// successorOf returns the provider that an ended one's users moved to, else the next of its name.
func (h *History) successorOf(p *instance) *instance {
	if p.until == index.Never {
		return nil
	}
	for _, use := range slices.Backward(h.reader.Users(p.id)) {
		if use.Until <= p.from {
			continue
		}
		moved := h.record(h.rowAt(h.reader.Identities()[use.Identity], use.Until)).Provider
		if next := h.instanceOf(moved, use.Until); next != nil && next.id != p.id && next.liveAt(p.until) {
			return next
		}
	}
	for _, next := range h.providerInstances() {
		if next.identity.Number == p.identity.Number && next.from == p.until {
			return next
		}
	}
	return nil
}

// Providers lists the provider instances: those that are live or in use first, then the newest.
func (h *History) Providers(f Filter) ([]Provider, error) {
	resource := f.Resource
	f.Resource = ""
	s, err := h.scope(f)
	if err != nil {
		return nil, err
	}
	if resource != "" {
		providers := lists.Distinct(lists.Map(h.providerInstances(), func(p *instance) *index.Identity { return p.identity }))
		if s.resource, err = h.resourceAmong(providers, "provider", resource, s.to); err != nil {
			return nil, err
		}
	}
	providers := []Provider{}
	for _, p := range slices.Backward(h.providerInstances()) {
		if s.admits(p.identity) && s.meets(p.from, max(p.until-1, index.Never)) {
			providers = append(providers, h.describeProvider(p))
		}
	}
	current := func(p Provider) bool { return p.Until == nil || p.InUse }
	return append(lists.Where(providers, current), lists.Where(providers, func(p Provider) bool { return !current(p) })...), nil
}

func (h *History) describeProvider(p *instance) Provider {
	r := h.record(p.row)
	described := Provider{
		URN: r.URN, ID: p.id, Package: packageOf(r.URN), PluginVersion: pluginVersion(r), Changes: []ProviderChange{},
		Since: h.label(p.from), Until: h.labelOrNil(p.until),
	}
	config := map[string]any{}
	for key, value := range r.side(diff.Inputs) {
		if !state.IsBookkeeping(key, true) && !isPluginDetail(key) {
			config[key] = value
		}
	}
	described.Config = h.masked(config, false)
	at := h.latest()
	users := h.usersAt(p, at)
	if described.InUse = len(users) > 0 && h.instanceOf(r.Ref(), at) == p; !described.InUse && p.until != index.Never {
		at = h.previous(p.until)
		users = h.usersAt(p, at)
	}
	described.Users = lists.Map(users, func(id *index.Identity) URN { return id.URNAt(at) })
	if next := h.successorOf(p); next != nil {
		described.Successor = string(h.record(next.row).Ref())
	}
	for _, e := range h.timeline(p.identity) {
		if e.Created() || !p.liveAt(e.Ordinal) {
			continue
		}
		before, after, changes := h.changesOf(&e)
		for _, c := range changes {
			if c.Side == diff.Inputs && (!c.Unknown || h.hidesCause(&e)) {
				described.Changes = append(described.Changes, ProviderChange{h.label(e.Ordinal), h.change(before, after, c)})
			}
		}
	}
	return described
}

// settingsThatDiffer returns what may keep one provider from standing in for another. Letter case
// and order count here, as in a profile's name or a chain of roles.
func settingsThatDiffer(a, b *state.Resource) []diff.Change {
	return lists.Where(diff.Properties(diff.Inputs, providerConfig(a), providerConfig(b)), func(c diff.Change) bool {
		return c.Unknown || c.Cosmetic == 0 || c.Cosmetic&(diff.Case|diff.Order) != 0
	})
}

// providerConfig returns a provider's inputs without what only picks its plugin. The engine's own
// settings count: they can parameterize the plugin, or map its credentials.
func providerConfig(provider *state.Resource) map[string]any {
	config := provider.Inputs()
	settings, _ := config["__internal"].(map[string]any)
	for _, key := range []string{"version", "pluginDownloadURL", "pluginChecksums"} {
		delete(config, key)
		delete(settings, key)
	}
	for key, value := range settings {
		config["engine_"+key] = value
	}
	return config
}
