package cloud

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/state"
)

const (
	maxEventPages = 10_000
	maxErrors     = 100
)

// event has the parts of an engine event that are read.
type event struct {
	ResourcePreEvent, ResOutputsEvent, ResOpFailedEvent struct{ Metadata step }
	DiagnosticEvent                                     struct{ URN, Severity, Message string }
}

type step struct {
	Op, URN      string
	Keys         []string
	DetailedDiff map[string]struct{ DiffKind string }
	Old, New     *stepState
}

type stepState struct {
	External, Delete bool
	Inputs, Outputs  json.RawMessage
}

// needsEvents reports whether the engine's log can show something that the states cannot.
func needsEvents(u *state.Update) bool {
	return u.Result == state.Failed || u.Counts["replace"] > 0 || u.Counts["create-replacement"] > 0 ||
		u.Kind != state.KindRefresh && u.Flag("refresh")
}

// events returns what the log of an update shows, or nil if that is nothing. Part of a log is not used.
func (v *version) events(ctx context.Context, u *state.Update) (*state.Events, error) {
	path := stackPath(v.stack) + "/update/" + url.PathEscape(v.id) + "/events"
	digest := eventDigest{update: u}
	token := ""
	for range maxEventPages {
		var page struct {
			Events            []event
			ContinuationToken string
		}
		if err := v.source.get(ctx, continued(path, token), &page); err != nil {
			return nil, err
		}
		for _, e := range page.Events {
			digest.add(e)
		}
		if page.ContinuationToken == "" || page.ContinuationToken == token {
			return digest.finish(), nil
		}
		token = page.ContinuationToken
	}
	return nil, errors.New("the events do not end")
}

// eventDigest gathers URNs, property names and kinds of error. No value and no free text enters it.
type eventDigest struct {
	state.Events
	update *state.Update
	failed []string
}

func (d *eventDigest) add(e event) {
	if step := e.ResourcePreEvent.Metadata; (step.Op == "replace" || step.Op == "create-replacement") && isURN(step.URN) {
		d.addReplacement(step)
	}
	// A refresh of its own needs no event: its checkpoint shows what it found.
	if step := e.ResOutputsEvent.Metadata; step.Op == "refresh" && d.update.Kind != state.KindRefresh && isURN(step.URN) {
		if found, ok := refreshed(step); ok {
			d.Refreshed = append(d.Refreshed, found)
		}
	}
	if urn := e.ResOpFailedEvent.Metadata.URN; isURN(urn) {
		d.failed = append(d.failed, urn)
	}
	if diagnostic := e.DiagnosticEvent; diagnostic.Severity == "error" {
		found := state.ErrorEvent{Message: summarise(diagnostic.Message)}
		if isURN(diagnostic.URN) {
			found.URN = diagnostic.URN
		}
		d.addError(found)
	}
}

func (d *eventDigest) addReplacement(step step) {
	keys := append([]string{}, step.Keys...)
	if len(keys) == 0 {
		for _, path := range slices.Sorted(maps.Keys(step.DetailedDiff)) {
			if strings.HasSuffix(step.DetailedDiff[path].DiffKind, "-replace") {
				keys = append(keys, path)
			}
		}
	}
	// A deeper path could spell out the keys of a secret map.
	for i, key := range keys {
		keys[i] = topLevel(key)
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)

	// A replacement has several steps, and not each of them has the keys.
	at := slices.IndexFunc(d.Replacements, func(r state.ReplaceEvent) bool { return r.URN == step.URN })
	if at < 0 {
		d.Replacements = append(d.Replacements, state.ReplaceEvent{URN: step.URN, Keys: keys})
	} else if len(d.Replacements[at].Keys) == 0 {
		d.Replacements[at].Keys = keys
	}
}

// topLevel returns the first step of a property path.
func topLevel(path string) string {
	if end := strings.Index(path, `"]`); end >= 0 && strings.HasPrefix(path, `["`) {
		return path[:end+2]
	}
	if end := strings.IndexAny(path, ".["); end > 0 {
		return path[:end]
	}
	return path
}

func (d *eventDigest) addError(found state.ErrorEvent) {
	if d.update.Result == state.Failed && len(d.Errors) < maxErrors && !slices.Contains(d.Errors, found) {
		d.Errors = append(d.Errors, found)
	}
}

func (d *eventDigest) finish() *state.Events {
	for _, urn := range d.failed {
		if !slices.ContainsFunc(d.Errors, func(e state.ErrorEvent) bool { return e.URN == urn }) {
			d.addError(state.ErrorEvent{URN: urn, Message: withheld})
		}
	}
	if len(d.Replacements)+len(d.Refreshed)+len(d.Errors) == 0 {
		return nil
	}
	return &state.Events{Replacements: d.Replacements, Refreshed: d.Refreshed, Errors: d.Errors}
}

func isURN(text string) bool { return strings.HasPrefix(text, "urn:pulumi:") }
