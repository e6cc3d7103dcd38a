package dump

import (
	"strings"
	"time"

	"github.com/stackhist/hist/internal/words"
	"github.com/stackhist/hist/query"
)

type findingRow struct {
	head
	ID       string         `json:"id"`
	Kind     string         `json:"kind"`
	Severity query.Severity `json:"severity"`
	Open     bool           `json:"open"`
	resourceColumns
	Summary   string     `json:"summary"`
	Evidence  string     `json:"evidence"`
	Next      string     `json:"next_steps"`
	EchoOf    string     `json:"echo_of"`
	IndexedAt *time.Time `json:"indexed_at"`
	particulars
}

// particulars are the columns that only some kinds of finding fill.
type particulars struct {
	Cause         string `json:"cause"`
	Path          string `json:"path"`
	Inner         string `json:"inner"`
	Effect        string `json:"effect"`
	PluginVersion string `json:"plugin_version"`
	UpgradedFrom  string `json:"upgraded_from"`
	UpgradedTo    string `json:"upgraded_to"`
	Outcome       string `json:"outcome"`
	Unmanaged     bool   `json:"unmanaged"`
	Access        bool   `json:"access"`
	Manager       string `json:"manager"`
	Source        string `json:"source"`
	Upstream      string `json:"upstream"`
}

func (w *writer) findings() error {
	d, err := w.history.Doctor(w.Filter)
	if err != nil {
		return err
	}
	stack, known := w.history.Stack(), particularsOf(d)
	for _, e := range d.Entries() {
		var evidence, next []string
		for _, item := range e.Evidence {
			evidence = append(evidence, item.Label+": "+item.Text)
		}
		for _, step := range e.Next {
			next = append(next, words.Join("\n", step.Text, step.Command))
		}
		w.write(findingRow{
			head: w.head(Findings, e.Version, stack.Versions-1-e.Age), ID: e.ID, Kind: e.Kind, Severity: e.Severity, Open: e.Open,
			resourceColumns: resourceOf(e.URN), Summary: e.Summary, Evidence: strings.Join(evidence, "\n"), Next: strings.Join(next, "\n"),
			EchoOf: e.EchoOf, IndexedAt: orNull(stack.IngestedAt), particulars: known[e.Finding],
		})
	}
	return w.failed
}

func particularsOf(d *query.Diagnosis) map[*query.Finding]particulars {
	known := map[*query.Finding]particulars{}
	for _, f := range d.Flapping {
		p := particulars{
			Cause: string(f.Cause), Path: f.Path, Inner: f.Inner, Effect: string(f.Effect), PluginVersion: f.ProviderVersion, Source: f.Source,
		}
		if f.Upgrade != nil {
			p.UpgradedFrom, p.UpgradedTo = f.Upgrade.From, f.Upgrade.To
		}
		known[f.Common()] = p
	}
	for _, f := range d.Drift {
		known[f.Common()] = particulars{
			Cause: string(f.Kind), Path: f.Path, Inner: f.Inner, Outcome: string(f.Outcome),
			Unmanaged: f.Unmanaged, Access: f.Access, Manager: f.Manager, Source: f.Source,
		}
	}
	for _, f := range d.Refs {
		p := particulars{Cause: f.Kind}
		if f.Upstream != nil {
			p.Upstream, p.Path = f.Stack, f.Output
		}
		known[f.Common()] = p
	}
	for _, f := range d.Cascades {
		known[f.Common()] = particulars{Cause: string(f.Cause), Upstream: f.Upstream}
	}
	for _, f := range d.Replacements.Replacements {
		known[f.Common()] = particulars{Cause: string(f.Cause)}
	}
	for _, f := range d.Hazards {
		known[f.Common()] = particulars{Cause: string(f.Kind)}
	}
	for _, f := range d.Unfinished {
		known[f.Common()] = particulars{Cause: f.Kind}
	}
	return known
}
