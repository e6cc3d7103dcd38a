package salvage

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/stackhist/hist/internal/index/internal/facts"
	"github.com/stackhist/hist/internal/index/internal/store"
	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/state"
)

// run identifies an update record, as far as the derived table of versions repeats it.
type run struct {
	kind, result string
	start, end   int64
}

// relink finds the update record and frame of versions whose entry is lost, since all that an entry
// adds to them is their numbers. It takes only what admits of no doubt.
func (s *salvager) relink(roster []candidate) {
	versions, wanted := map[run]int{}, map[run]*candidate{}
	for i, c := range roster {
		v := c.version
		id := run{v.Kind, v.Result, v.Start, v.End}
		versions[id]++
		if described := v.Config != 0; described && c.age != current && c.FramePart == 0 {
			wanted[id] = &roster[i]
		}
	}
	if len(wanted) == 0 {
		return
	}
	r := s.reader()
	var records map[run][]uint64
	if store.DamageIn(func() { records = updateRecords(r) }) != nil {
		return
	}
	for id, c := range wanted {
		if versions[id] != 1 || !areOneUpdate(r, records[id]) {
			continue
		}
		first := records[id][0]
		c.UpdatePart, c.Described, c.LostUpdate = slices.Max(records[id]), true, false
		// A frame is stored right after its update record, unless one of the two was there already.
		var frame state.Snapshot
		if c.version.Gap == "" && store.DamageIn(func() { frame.Frame = r.Part(first + 1) }) == nil && id.wrote(&frame) {
			c.FramePart, c.Gap = first+1, ""
		}
	}
}

// updateRecords returns the numbers of the parts that are a source's own update records.
func updateRecords(r *facts.Reader) map[run][]uint64 {
	records := map[run][]uint64{}
	for number, content := range r.AllParts() {
		var u state.Update
		if bytes.HasPrefix(content, []byte(`{"kind":`)) && json.Unmarshal(content, &u) == nil && len(u.Original) > 0 {
			id := run{u.Kind, u.Result, u.Start, u.End}
			records[id] = append(records[id], number)
		}
	}
	return records
}

// areOneUpdate reports whether there are records, and all are one: as it came, and with the events
// that it got later.
func areOneUpdate(r *facts.Reader, parts []uint64) bool {
	originals := map[string]bool{}
	for _, part := range parts {
		originals[string(rawjson.Member(r.Part(part), "original"))] = true
	}
	return len(originals) == 1
}

func (r run) wrote(snapshot *state.Snapshot) bool {
	written := writtenAt(snapshot)
	return written > 0 && r.start <= written && written <= r.end
}

// writtenAt returns the time in a state's manifest in Unix seconds, or 0.
func writtenAt(snapshot *state.Snapshot) int64 { return max(snapshot.Written().Unix(), 0) }
