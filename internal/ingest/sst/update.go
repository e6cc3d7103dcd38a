package sst

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/stackhist/hist/internal/engine"
	"github.com/stackhist/hist/internal/ingest/source"
	"github.com/stackhist/hist/internal/state"
)

// record is SST's account of a run, less its errors, whose text may hold a secret.
type record struct {
	ID            string `json:"id"`
	UpdateID      string `json:"updateID,omitempty"` // in the place of ID, in an old record
	RunID         string `json:"runID,omitempty"`
	Version       string `json:"version"`
	Command       string `json:"command"`
	TimeStarted   string `json:"timeStarted,omitempty"`
	TimeCompleted string `json:"timeCompleted,omitempty"`
}

var kinds = map[string]string{
	"deploy": state.KindUpdate, "refresh": state.KindRefresh, "remove": state.KindDestroy,
	"edit": state.KindImport, "repair": state.KindImport,
}

// files are the keys of a run's record and, if SST kept one at the time, its event log.
type files struct{ record, log string }

func filesAt(path string) files { return files{recordDir + path, logDir + path} }

// update joins the record and the event log of a run.
func (b backend) update(ctx context.Context, keys files, began time.Time, warn func(string)) (*state.Update, error) {
	text, err := b.readText(ctx, keys.record)
	if err != nil {
		return nil, err
	}
	var r struct {
		record
		Errors []struct{ URN, Message string }
	}
	if json.Unmarshal(text, &r) != nil || r.ID+r.UpdateID == "" {
		return nil, &source.DamageError{Name: b.Describe(keys.record), Cause: errors.New("not SST's record of a run, or cut short")}
	}
	u := &state.Update{
		Kind: cmp.Or(kinds[r.Command], r.Command, state.KindUnknown), Result: state.Succeeded,
		Start: cmp.Or(seconds(r.TimeStarted), began.Unix()), End: seconds(r.TimeCompleted),
		Environment: map[string]string{"sst.version": r.Version, "sst.command": r.Command},
	}
	if u.Original, err = json.Marshal(r.record); err != nil {
		return nil, err
	}

	digest := new(engine.Digest)
	if u.Kind != state.KindImport && keys.log != "" {
		if digest, err = b.digest(ctx, keys.log, warn); err != nil {
			return nil, err
		}
	}
	if len(r.Errors) > 0 {
		digest.Result = state.Failed
	}
	if digest.Kind = u.Kind; !digest.HasErrors() { // SST's errors are the log's, where it has any
		for _, failure := range r.Errors {
			digest.AddError(failure.URN, failure.Message)
		}
	}
	run := digest.Run()
	u.Result, u.Counts, u.End = cmp.Or(run.Result, u.Result), run.Counts, max(u.Start, cmp.Or(u.End, run.End))
	if !digest.Empty() || len(r.Errors) > 0 {
		u.Events = &run.Events
	}
	return u, nil
}

// digest is empty for a log that is missing or unusable: the run is worth having without it.
func (b backend) digest(ctx context.Context, key string, warn func(string)) (*engine.Digest, error) {
	text, err := b.readText(ctx, key)
	_, damaged := errors.AsType[*source.DamageError](err)
	if err != nil && !damaged && !errors.Is(err, source.ErrGone) {
		return nil, err
	}
	digest := new(engine.Digest)
	if digests, _ := engine.ReadLog(text); len(digests) > 0 {
		digest = digests[len(digests)-1]
	}
	// The file is empty if the engine did not start.
	if damaged || len(bytes.TrimSpace(text)) > 0 && !digest.Whole() {
		warn(b.Describe(key) + " is cut short or damaged, so hist has only a part of that run's events; each ingest reads it again")
	}
	return digest, nil
}

// Events reads a log again that was missing or cut short. One that is still missing is given up.
func (b backend) Events(ctx context.Context, stack state.StackName, u *state.Update, _ int) (events *state.Events, final bool) {
	var r record
	if json.Unmarshal(u.Original, &r) != nil || !validID.MatchString(r.ID) || u.Kind == state.KindImport {
		return nil, true
	}
	for _, name := range []string{r.ID + suffix, r.ID} {
		cut := false
		again, err := b.update(ctx, filesAt(stack.Project+"/"+stack.Stack+"/"+name), time.Unix(u.Start, 0), func(string) { cut = true })
		switch {
		case errors.Is(err, source.ErrGone):
		case err != nil || cut:
			return nil, false
		case again.Events != nil && again.Events.Whole:
			return again.Events, true
		default:
			return nil, true
		}
	}
	return nil, true
}

// seconds is 0 for a time that is not there.
func seconds(text string) int64 {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return 0
	}
	return t.Unix()
}
