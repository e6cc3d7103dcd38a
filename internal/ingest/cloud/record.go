package cloud

import (
	"cmp"
	"encoding/json"

	"github.com/stackhist/hist/internal/checkpoint"
	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
)

// record is an element of the list of updates, without the parts that only convert needs.
type record struct {
	Info        *updateInfo
	UpdateID    string
	Version     int
	RequestedBy struct{ Name, GitHubLogin string }
}

type updateInfo struct {
	Kind, Result       string
	StartTime, EndTime int64
	Version            int
	ResourceChanges    map[string]int
	ResourceCount      int
}

// parseRecord also takes the bare "info" that a server sends if it ignores output-type.
func parseRecord(raw []byte) (record, error) {
	var r record
	if err := json.Unmarshal(raw, &r); err != nil {
		return r, err
	}
	if r.Info == nil {
		r.Info = &updateInfo{}
		return r, json.Unmarshal(raw, r.Info)
	}
	r.Version = cmp.Or(r.Version, r.Info.Version)
	return r, nil
}

// convert gives a record the shape of a self-managed backend's history file.
func convert(raw []byte) (*state.Update, error) {
	r, err := parseRecord(raw)
	if err != nil {
		return nil, err
	}
	var outer, inner map[string]json.RawMessage
	if err := json.Unmarshal(raw, &outer); err != nil {
		return nil, err
	}
	info, wrapped := outer["info"]
	if !wrapped {
		info, outer = raw, map[string]json.RawMessage{}
	}
	var details struct {
		Message     string
		Environment map[string]string
		Config      map[string]configValue
	}
	if err := cmp.Or(json.Unmarshal(info, &details), json.Unmarshal(info, &inner)); err != nil {
		return nil, err
	}

	update := &state.Update{
		Kind:        r.Info.Kind,
		Result:      r.Info.Result,
		Start:       r.Info.StartTime,
		End:         r.Info.EndTime,
		Counts:      r.Info.ResourceChanges,
		Message:     details.Message,
		Environment: details.Environment,
		PullRequest: details.Environment["ci.pr.number"],
		RequestedBy: cmp.Or(r.RequestedBy.GitHubLogin, r.RequestedBy.Name),
	}
	if len(details.Config) > 0 {
		update.Config = map[string]json.RawMessage{}
		for key, value := range details.Config {
			update.Config[key] = value.selfManaged()
		}
	}

	// The original leaves out what is kept elsewhere, what changes with later updates, and the token.
	delete(inner, "config")
	delete(inner, "deployment")
	delete(outer, "latestVersion")
	delete(outer, "requestedByToken")
	if outer["info"], err = json.Marshal(inner); err != nil {
		return nil, err
	}
	update.Original, err = json.Marshal(outer)
	return update, err
}

// configValue holds text: JSON if Object is set, with any secrets in it already as {"secure": ...}.
type configValue struct {
	String         string
	Secret, Object bool
}

func (c configValue) selfManaged() json.RawMessage {
	if c.Object && rawjson.Depth([]byte(c.String)) <= checkpoint.MaxDepth && json.Valid([]byte(c.String)) {
		return json.RawMessage(c.String)
	}
	text, _ := json.Marshal(c.String) // a string always encodes
	if c.Secret {
		return json.RawMessage(`{"secure":` + string(text) + `}`)
	}
	return text
}
