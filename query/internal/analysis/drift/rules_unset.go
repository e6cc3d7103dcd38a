package drift

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"github.com/stackhist/hist/internal/access"
	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/query/internal/history"
)

// These are the rules for a value that the program does not set.

// tookDown reports whether someone took the object out of service, which none of these rules excuses. A
// time within one of the stack's own writes is that of a deletion which the run did not see through.
func (j *judge) tookDown(e *Edit) bool {
	if e.outage() == "" {
		return false
	}
	at := providers.TimeOf(e.New).Unix()
	return !slices.ContainsFunc(j.Versions, func(v index.Version) bool { return v.Kind != state.KindRefresh && v.Start <= at && at <= v.End })
}

func (j *judge) isBookkeeping(e *Edit) bool { return e.facts.Has(facts.Bookkeeping) }

// byServer: a Kubernetes object says who wrote each field. This one is Kubernetes's own, or nobody's,
// as a default is.
func (j *judge) byServer(e *Edit) bool {
	if providers.IsKubernetes(j.After.Type) && providers.IsKubernetesOwn(e.Path) {
		return true
	}
	if state.IsAbsent(e.New) {
		writer, found, tracked := providers.ManagerOf(j.Before.Side(diff.Outputs), e.OldPath)
		return tracked && (!found || writer.IsServer())
	}
	_, _, tracked := providers.ManagerOf(j.After.Side(diff.Outputs), nil)
	return tracked && history.IsKnown(e.New) && (e.Manager == nil || e.Manager.IsServer())
}

// mayBeFilledIn reports whether a value came where the cloud can put a default: it is new, and is neither
// a key of the user's own nor one more member of a list.
func (e *Edit) mayBeFilledIn() bool {
	isOneMember := e.Members != nil && len(e.Members.List) < len(e.Path)
	return e.Added() && !e.inUsersMap() && !isOneMember && e.Manager == nil
}

// isFilledIn: a write does not return the value and a read does. That shows in the value, if it is a
// zero; in the provider's facts; or in this history, where the same value comes after other writes too.
func (j *judge) isFilledIn(e *Edit) bool {
	if !e.mayBeFilledIn() || e.Access() == access.Opens && !j.wasDroppedByWrite(e) {
		return false
	}
	if state.IsEmpty(e.New) {
		return true
	}
	isZero := e.New == false || e.New == 0.0
	if e.FirstRead && (isZero || e.facts.Has(facts.Computed) && e.Access() == access.None) {
		return true
	}
	return state.IsAbsent(e.Old) && (!e.Settable && j.wasDroppedByWrite(e) || j.comesWithReads(e)) || e.FirstRead && j.othersGotIt(e)
}

// wasDroppedByWrite reports whether the resource had the value before its last write, which no read has followed.
func (j *judge) wasDroppedByWrite(e *Edit) bool {
	written := j.LastWrite(j.Identity, j.Base)
	return !j.wasReadSince(written) && diff.Equivalent(j.outputIn(j.RecordAt(j.Identity, written-1), e), e.New)
}

// comesWithReads reports whether the resource's very first read added this value, and another read has added it
// again after a write. A hotfix that is made twice comes later than that.
func (j *judge) comesWithReads(e *Edit) bool {
	const sampled = 8
	adds := func(c diff.Change) bool {
		return c.Side == diff.Outputs && c.Added() && slices.Equal(c.Path, e.Path) && diff.Equivalent(c.New, e.New)
	}
	added, reads := 0, j.readsOf(j.Identity, sampled)
	for i, changes := range reads {
		if slices.ContainsFunc(changes, adds) {
			added++
		} else if i == 0 {
			return false
		}
	}
	isAmongThem := !j.InText && j.Preview == nil
	return added > 1 || added == 1 && !isAmongThem && !e.FirstRead
}

// readsOf returns what each of the first few runs that read a resource found changed.
func (j *judge) readsOf(id *index.Identity, most int) (reads [][]diff.Change) {
	for ordinal := j.Born(id, j.Base) + 1; ordinal < len(j.Versions) && len(reads) < most; ordinal++ {
		r, e := j.ReadingIn(id, ordinal), j.EventAt(id, ordinal)
		switch {
		case r != nil:
			reads = append(reads, r.Changes)
		case j.Looks(ordinal) && e != nil && !e.Deleted() && !e.Created():
			reads = append(reads, j.Compare(e).Changes)
		case j.Reads(ordinal) && j.Holds(id, ordinal-1):
			reads = append(reads, nil)
		}
	}
	return reads
}

// othersGotIt reports whether another resource of the type got the same value in its own first read.
func (j *judge) othersGotIt(e *Edit) bool {
	const sampled = 8
	others := lists.Where(j.OfType(j.After.Type), func(id *index.Identity) bool { return id.Number != j.Identity.Number })
	return e.Access() == access.None && slices.ContainsFunc(lists.Head(others, sampled), func(id *index.Identity) bool {
		born := j.Born(id, j.Base)
		read := j.Peers[id.Number]
		if next := j.NextRead(born); next != index.Never {
			read = j.RecordAt(id, next)
		}
		made := j.RecordAt(id, born)
		return read != nil && made.URN != "" && state.IsEmpty(e.Path.Get(made.Side(diff.Outputs))) && diff.Equivalent(e.Path.Get(read.Side(diff.Outputs)), e.New)
	})
}

// cameWithUpgrade: a new version of the provider reports an output that the old one did not, or no longer does.
func (j *judge) cameWithUpgrade(e *Edit) bool {
	cameOrWent := state.IsAbsent(e.Old) || state.IsAbsent(e.New)
	if !cameOrWent || e.inUsersMap() || e.Members != nil && len(e.Members.List) < len(e.Path) || e.Access() != access.None {
		return false
	}
	_, _, upgraded := j.Upgraded(j.Identity, j.lastRead(), j.Ordinal)
	return upgraded
}

// isTimeOfRun: a time came, or took the place of another, and it lies between this look and the last.
func (j *judge) isTimeOfRun(e *Edit) bool {
	was, is := providers.TimeOf(e.Old), providers.TimeOf(e.New)
	if was.IsZero() && !state.IsAbsent(e.Old) || is.IsZero() || e.isSetting() {
		return false
	}
	const slack = int64(time.Hour / time.Second) // clocks disagree
	from, until := j.Versions[j.LastSeen(j.Identity, j.Base+1)].Start, time.Now().Unix()
	if j.Ordinal != j.Base {
		until = j.Versions[j.Ordinal].End
	}
	return from-slack <= is.Unix() && is.Unix() <= until+slack
}

// isGauge: whatever its name, an output that most refreshes change moves by itself, unless it is known to
// matter. Of the settings, a cloud moves only numbers that the program leaves to it. A list that only grows is no gauge.
func (j *judge) isGauge(e *Edit) bool {
	_, isNumber := e.New.(float64)
	isChosen := e.facts.Has(facts.Setting) && (!e.facts.Has(facts.Computed) || !isNumber)
	onlyGrows := e.Members != nil && len(e.Members.Went) == 0 && !e.facts.Has(facts.ReadOnly)
	return !isChosen && !onlyGrows && !isWorthWatching(e.facts) && !e.inUsersMap() && e.Access() == access.None && j.moves(e.Path.String())
}

func isWorthWatching(p *facts.Property) bool {
	return p.Has(facts.Watched) || !p.Has(facts.ReadOnly) && (p.Has(facts.Retention) || p.Has(facts.Protects))
}

// isReadOnly: no program can set it, and it is not among the outputs that matter.
func (j *judge) isReadOnly(e *Edit) bool {
	return e.facts.Has(facts.ReadOnly) && !e.Settable && e.Access() != access.Opens && !j.isSetByProvider(e)
}

// isSetByProvider reports whether a map's entry is among the provider's settings, as a default tag is.
// Such an entry shows only in a read-only copy, such as tagsAll.
func (j *judge) isSetByProvider(e *Edit) bool {
	p := j.ProviderOf(j.Before.Provider, j.Base)
	if p == nil || !e.inUsersMap() {
		return false
	}
	key, _ := e.Path[len(e.Path)-1].(string)
	keys := []string{key}
	if whole, isMap := e.Old.(map[string]any); isMap {
		keys = slices.Collect(maps.Keys(whole))
	}
	settings := j.RecordUpTo(p.Identity, j.Base).InputsText
	return slices.ContainsFunc(keys, func(key string) bool { return key != "" && bytes.Contains(settings, []byte(`"`+key)) })
}

// isAutomatic: the stack has the cloud scale or upgrade the resource. A person could have made the same change.
func (j *judge) isAutomatic(e *Edit) bool {
	row := e.facts.Row(facts.Automatic)
	return row != nil && row.Automates(e.resource, j.Before.Side(diff.Outputs), func() []*facts.Type {
		live := lists.Where(j.EverDependents(j.Identity), func(id *index.Identity) bool { return j.Holds(id, j.Base) })
		return lists.Map(live, func(id *index.Identity) *facts.Type { return j.Facts.Type(id.URN().Type()) })
	})
}

// isBesidePatch: the resource sets only some other fields of an object that is not the stack's.
func (j *judge) isBesidePatch(*Edit) bool { return providers.IsPatch(j.Before.Type) }

// looksLikeStatus: nothing is known of it, and it has the name of a status, a counter or a time. What lies
// within something that the program sets, as in a chart's values, is a setting whatever its name.
func (j *judge) looksLikeStatus(e *Edit) bool {
	isUnknown := !e.isSetting() && !e.facts.Has(facts.Watched) && e.Manager == nil
	inProgram := !state.IsEmpty(j.desiredInputs[e.Path.Property()])
	return isUnknown && !inProgram && (e.Cosmetic != 0 || providers.IsStatus(e.Change.Change))
}

// mayBeDefault: the first read adds an output of which nothing is known. A key within something that the
// program sets, an input, or access, may as well be someone's edit.
func (j *judge) mayBeDefault(e *Edit) bool {
	if !e.mayBeFilledIn() || e.Access() == access.Opens {
		return false
	}
	if j.earlierReadsAreMissing() {
		return true
	}
	inProgram := len(e.Path) > 1 && !state.IsEmpty(j.desiredInputs[e.Path.Property()])
	return e.FirstRead && !e.isSetting() && !inProgram && e.Access() == access.None
}

// earlierReadsAreMissing reports whether gaps hide every earlier refresh, which would tell a default from an edit.
func (j *judge) earlierReadsAreMissing() bool {
	hidden := false
	for _, v := range j.Versions[:j.Base+1] {
		missing := v.Gap != "" || v.AfterGap
		if v.Kind == state.KindRefresh && !missing {
			return false
		}
		hidden = hidden || missing && (v.Kind == state.KindRefresh || v.Kind == state.KindUnknown)
	}
	return hidden
}

// isNoLongerReported: a whole output is gone that is not known to be a setting.
func (j *judge) isNoLongerReported(e *Edit) bool {
	return !e.isSetting() && state.IsAbsent(state.Step(j.After.Side(diff.Outputs), e.Path[0]))
}
