package timeline

import (
	"slices"

	"github.com/stackhist/hist/index"
	"github.com/stackhist/hist/internal/diff"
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
	for _, p := range h.Providers() {
		for _, e := range h.Timeline(p.Identity) {
			if Touches(&e, diff.Inputs, "version") && born < e.Ordinal && e.Ordinal < end {
				starts = append(starts, e.Ordinal)
			}
		}
	}
	slices.Sort(starts)
	var spans []PluginSpan
	for _, start := range slices.Compact(starts) {
		version := h.PluginVersionAt(h.RecordUpTo(id, start).Provider, start)
		if len(spans) > 0 && spans[len(spans)-1].Version == version {
			continue
		}
		if len(spans) > 0 {
			spans[len(spans)-1].Until = start
		}
		spans = append(spans, PluginSpan{version, start, end})
	}
	return spans
}
