package dump

import (
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query"
)

type providerRow struct {
	head
	URN           query.URN         `json:"urn"`
	Name          string            `json:"name"`
	Ref           state.ProviderRef `json:"ref"`
	Package       string            `json:"package"`
	PluginVersion string            `json:"plugin_version"`
	Until         string            `json:"until_version"`
	Resources     int               `json:"resources"`
}

func (w *writer) providers() error {
	providers, err := w.history.Providers(w.Filter)
	if err != nil {
		return err
	}
	for _, p := range providers {
		for _, plugin := range p.Plugins {
			w.write(providerRow{
				w.head(Providers, plugin.Since, plugin.Ordinal), p.URN, p.URN.Name(), state.NewProviderRef(p.URN, p.ID),
				p.Package, plugin.Version, plugin.Until, plugin.Users,
			})
		}
	}
	return w.failed
}

type readRow struct {
	head
	Upstream        string `json:"upstream"`
	UpstreamIndexed bool   `json:"upstream_indexed"`
	Output          string `json:"output"`
	resourceColumns
	Guess bool `json:"guess"`
	Stale bool `json:"stale"`
	Gone  bool `json:"gone"`
}

func (w *writer) reads() error {
	stack := w.history.Stack()
	latest := w.head(Reads, stack.Latest, stack.Versions-1)
	for _, edge := range w.history.Reads() {
		for _, read := range orOneEmpty(edge.Reads) {
			for _, reader := range orOneEmpty(read.Readers) {
				w.write(readRow{latest, edge.To, edge.Indexed, read.Output, resourceOf(reader), read.Guess, read.Stale, read.Gone})
			}
		}
	}
	return w.failed
}
