package query

import (
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/browse"
	"github.com/stackhist/hist/query/internal/history"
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
	// Plugins divide its life by the version of its plugin, oldest first.
	Plugins []Plugin `json:"-"`
}

// Plugin is a stretch of a provider's life under one version of its plugin.
type Plugin struct {
	Version string
	// Since is the stretch's first version, and Ordinal the place of that in the history, from 0.
	Since   string
	Ordinal int
	// Until is the first version after it, or empty while it lasts.
	Until string
	// Users counts the resources that named the provider in its last version.
	Users int
}

// ProviderChange is a change of a provider's configuration.
type ProviderChange struct {
	Version string `json:"version"`
	Change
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
		candidates := lists.Distinct(lists.Map(h.history.Providers(), func(p *history.Provider) *index.Identity { return p.Identity }))
		if s.Resource, err = h.history.ResourceAmong(candidates, "provider", resource, s.To); err != nil {
			return nil, err
		}
	}
	return lists.Map(browse.Providers(h.history, s), h.provider), nil
}

func (h *History) provider(found browse.Provider) Provider {
	r := h.history.Record(found.Row)
	p := Provider{
		URN: r.URN, ID: found.ID, Package: r.URN.TypeName(), PluginVersion: r.PluginVersion(),
		Since: h.label(found.From), Until: h.labelOrNil(found.Until), Users: found.Users, InUse: found.InUse,
		Config: h.mask.At(r, diff.Inputs, nil, browse.Settings(r)),
		Changes: lists.Map(found.Changes, func(c browse.ProviderChange) ProviderChange {
			return ProviderChange{h.label(c.Ordinal), h.mask.Change(c.Change)}
		}),
	}
	for _, span := range h.history.PluginsOf(found.Provider) {
		plugin := Plugin{Version: span.Version, Since: h.label(span.From), Ordinal: span.From}
		if span.Until < len(h.history.Versions) {
			plugin.Until = h.label(span.Until)
		}
		plugin.Users = len(h.history.UsersAt(found.Provider, span.Until-1))
		p.Plugins = append(p.Plugins, plugin)
	}
	if next := h.history.Successor(found.Provider); next != nil {
		p.Successor = string(h.history.Record(next.Row).Ref())
	}
	return p
}
