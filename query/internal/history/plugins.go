package history

import (
	"slices"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
)

// PluginSpan is a stretch of a resource's life under one version of its provider's plugin.
type PluginSpan struct {
	Version string
	// Until is the first version after it.
	From, Until int
}

// PluginSpans divides a resource's life by the versions of its plugin, oldest first.
func (h *History) PluginSpans(id *index.Identity) []PluginSpan {
	born, end := id.URNs[0].Ordinal, len(h.Versions)
	if id.Gone != index.Never {
		end = id.Gone
	}
	starts := []int{born}
	for _, e := range h.Timeline(id) {
		if e.Created() || Touches(&e, diff.Options, "provider") {
			starts = append(starts, e.Ordinal)
		}
	}
	starts = append(starts, lists.Where(h.pluginChanges(), func(ordinal int) bool { return born < ordinal && ordinal < end })...)
	slices.Sort(starts)
	var spans []PluginSpan
	for _, start := range slices.Compact(starts) {
		version := h.PluginVersionAt(h.RecordUpTo(id, start).Provider, start)
		spans = extended(spans, PluginSpan{version, start, end})
	}
	return spans
}

// pluginChanges returns the versions in which any provider got another plugin.
func (h *History) pluginChanges() []int {
	if h.upgrades != nil {
		return h.upgrades
	}
	h.upgrades = []int{}
	for _, p := range h.Providers() {
		for _, e := range h.Timeline(p.Identity) {
			if Touches(&e, diff.Inputs, "version") {
				h.upgrades = append(h.upgrades, e.Ordinal)
			}
		}
	}
	return h.upgrades
}

// PluginsOf divides a provider's own life in the same way.
func (h *History) PluginsOf(p *Provider) []PluginSpan {
	end := len(h.Versions)
	if p.Until != index.Never {
		end = p.Until
	}
	var spans []PluginSpan
	for _, e := range h.Timeline(p.Identity) {
		if !p.LiveAt(e.Ordinal) {
			continue
		}
		spans = extended(spans, PluginSpan{h.Record(e.After).PluginVersion(), e.Ordinal, end})
	}
	return spans
}

// extended ends the last span where the next begins, unless they are of one version.
func extended(spans []PluginSpan, next PluginSpan) []PluginSpan {
	if len(spans) == 0 {
		return append(spans, next)
	}
	last := &spans[len(spans)-1]
	if last.Version == next.Version {
		return spans
	}
	last.Until = next.From
	return append(spans, next)
}
