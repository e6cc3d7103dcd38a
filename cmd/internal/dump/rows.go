package dump

import (
	"strings"
	"time"

	"github.com/stackhist/hist/query"
)

// Engines guess a column's type from the first rows that they read. So every row has every column
// of its kind, no column holds a list or an object, and only a time can be null.

// head starts every row.
type head struct {
	Schema  int    `json:"schema"`
	RowType string `json:"row_type"`
	Backend string `json:"backend"`
	Stack   string `json:"stack"`
	Version string `json:"version"`
	Seq     int    `json:"seq"`
}

// row is a struct that starts with a head.
type row interface{ rowType() string }

func (h head) rowType() string { return h.RowType }

type resourceColumns struct {
	URN  query.URN `json:"urn"`
	Type string    `json:"type"`
	Name string    `json:"name"`
}

func resourceOf(urn query.URN) resourceColumns { return resourceColumns{urn, urn.Type(), urn.Name()} }

// originColumns say where a run came from.
type originColumns struct {
	Author      string `json:"author"`
	RequestedBy string `json:"requested_by"`
	Commit      string `json:"git_commit"`
	Branch      string `json:"git_branch"`
	Dirty       bool   `json:"git_dirty"`
	CIRun       string `json:"ci_run"`
	URL         string `json:"url"`
	PullRequest string `json:"pull_request"`
}

func originOf(u query.Update) originColumns {
	return originColumns{u.Author, u.RequestedBy, u.Commit, u.Branch, u.Dirty, u.CIRun, u.URL, u.PullRequest}
}

type updateRow struct {
	head
	Kind      string     `json:"kind"`
	Result    string     `json:"result"`
	StartedAt *time.Time `json:"started_at"`
	EndedAt   *time.Time `json:"ended_at"`
	Flags     string     `json:"flags"`
	Message   string     `json:"message"`
	originColumns
	Gap         string `json:"gap"`
	Provisional bool   `json:"provisional"`
	Resources   int    `json:"resources"`
	query.Tally
	IndexedAt *time.Time `json:"indexed_at"`
	HasEvents bool       `json:"has_events"`
}

func newUpdateRow(h head, r *query.Revision, indexed time.Time) updateRow {
	return updateRow{
		head: h, Kind: r.Kind, Result: r.Result, StartedAt: orNull(r.Started), EndedAt: orNull(r.Time),
		Flags: strings.Join(r.Flags, " "), Message: r.Message, originColumns: originOf(r.Update),
		Gap: r.Gap, Provisional: r.Provisional, Resources: r.Resources, Tally: r.Tally, IndexedAt: orNull(indexed), HasEvents: r.HasEvents,
	}
}

// eventColumns are those of a change row that the changes of one resource share.
type eventColumns struct {
	head
	Kind        string       `json:"kind"`
	EndedAt     *time.Time   `json:"ended_at"`
	URN         query.URN    `json:"urn"`
	LatestURN   query.URN    `json:"latest_urn"`
	RenamedFrom query.URN    `json:"renamed_from"`
	Type        string       `json:"type"`
	Name        string       `json:"name"`
	CloudID     string       `json:"cloud_id"`
	Action      query.Action `json:"action"`
	Note        string       `json:"note"`
}

func newEventColumns(h head, r *query.Revision, e query.ResourceEvent) eventColumns {
	return eventColumns{
		head: h, Kind: r.Kind, EndedAt: orNull(r.Time), URN: e.URN, LatestURN: e.LatestURN, RenamedFrom: e.RenamedFrom,
		Type: e.URN.Type(), Name: e.URN.Name(), CloudID: e.ID, Action: e.Action, Note: e.Note,
	}
}

type propertyColumns struct {
	Side        string `json:"side"`
	Path        string `json:"path"`
	Cosmetic    string `json:"cosmetic"`
	Unreadable  bool   `json:"unreadable"`
	EchoesInput bool   `json:"echoes_input"`
	Inner       string `json:"inner"`
	Bookkeeping bool   `json:"bookkeeping"`
}

// valueColumns hold JSON as text, since a property can be of any type.
type valueColumns struct {
	Old string `json:"old_value"`
	New string `json:"new_value"`
}

func orNull(at time.Time) *time.Time {
	if at.IsZero() {
		return nil
	}
	at = at.UTC().Truncate(time.Second)
	return &at
}
