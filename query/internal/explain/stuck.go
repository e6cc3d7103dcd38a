package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/diff"
	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/providers"
	"github.com/stackhist/hist/internal/state"
	"github.com/stackhist/hist/internal/transcript"
	"github.com/stackhist/hist/query/internal/analysis"
	"github.com/stackhist/hist/query/internal/analysis/drift"
	"github.com/stackhist/hist/query/internal/analysis/flap"
	"github.com/stackhist/hist/query/internal/analysis/runs"
	"github.com/stackhist/hist/query/internal/history"
	"github.com/stackhist/hist/query/internal/match"
)

// The errors that leave a stack stuck, each with the history behind it.

// Taken is a creation that fails because the cloud has the object already.
type Taken struct {
	// Subject is the resource as the text or the history names it.
	Subject string
	// Pending is set if a killed run was creating it.
	Pending *runs.Unfinished
	// Holder is the resource that has had the object, or nil. Left is the event in which it left the
	// state, or nil if it is there.
	Holder *index.Identity
	Left   *index.Event
	// Itself is set if the holder is the very resource that the run creates.
	Itself bool
	// Former is the URN under which the state has the object, if the resource was moved.
	Former state.URN
	// Op is that of the step which failed, if the text shows it.
	Op state.Op
}

// Refusal is a provider that cannot get in, or cannot reach its cluster.
type Refusal struct {
	Provider    *history.Provider
	Unreachable bool
	// FromState is set unless the run is known to have run the program.
	FromState bool
	// Kind is that of the run, if the text says.
	Kind string
	// Credentials are the inputs in which the state keeps some, and Since the event that last set one.
	Credentials []string
	Since       *index.Event
	// Host is the cluster that the provider depends on, if it has left the state.
	Host *index.Identity
}

// MissingPlugin is a plugin that the state still pins.
type MissingPlugin struct {
	Package, Version string
	Providers        []*history.Provider
	Users            []state.URN
}

// LostKey is a state whose secrets cannot be decrypted. Changed is the last version with another
// key than the one before, or index.Never.
type LostKey struct{ Changed int }

// Conflict is a server-side apply that meets another manager's field.
type Conflict struct {
	Identity *index.Identity
	Fields   []transcript.Conflict
	// Drift is what the history has seen of those managers' edits.
	Drift []*drift.Verdict
}

func (s Taken) describe(w Writer) Explanation { return Explanation{Text: w.taken(s)} }

func (s Refusal) describe(w Writer) Explanation { return Explanation{Text: w.refusal(s)} }

func (s MissingPlugin) describe(w Writer) Explanation { return Explanation{Text: w.missingPlugin(s)} }

func (s LostKey) describe(w Writer) Explanation { return Explanation{Text: w.lostKey(s)} }

func (s Conflict) describe(w Writer) Explanation { return Explanation{Text: w.conflict(s)} }

// explainStuck explains the known errors among the diagnostics. r is the run that they ended, or nil.
func (x *explainer) explainStuck(r *match.Run) {
	for _, d := range x.Said.Diagnostics {
		if story := x.overtakenIn(d); story != nil {
			x.settleWith(r, x.add(Cause{Topic: AboutFailure, URN: story.Identity.URN(), Path: story.Change.Path.String(), Story: story}, analysis.Warning, "overtaken"))
		}
		if d.Problem == nil {
			continue
		}
		switch d.Problem.Kind {
		case transcript.AlreadyExists:
			x.explainTaken(r, d)
		case transcript.ChangedMeanwhile, transcript.ReleaseBusy:
			x.explainOutdated(r, d)
		case transcript.CredentialsRefused, transcript.ClusterUnreachable:
			x.explainRefusal(r, d)
		case transcript.MissingPlugin:
			x.explainPlugin(d.Problem)
		case transcript.CannotDecrypt:
			x.add(Cause{Topic: AboutRefusal, Story: LostKey{x.LastKeyChange()}}, analysis.Warning, "key")
		case transcript.ApplyConflict:
			x.explainConflict(r, d)
		case transcript.StackLocked:
			if !slices.ContainsFunc(x.Said.Problems, func(p transcript.Problem) bool { return p.Kind == transcript.StackLocked }) {
				x.explainLock(*d.Problem)
			}
		}
	}
}

func (x *explainer) explainTaken(r *match.Run, d transcript.Diagnostic) {
	named, creating := d.Problem.Resource, x.Identify(d.Problem.Resource)
	story := Taken{Holder: cmp.Or(x.Mentioned(d.Message), creating), Pending: x.pendingIn(d)}
	story.Op = failedOp(r, named)
	if story.Holder == nil {
		story.Holder = cmp.Or(x.stillToDelete(r, named), runs.QuotedHolder(x.History, named.Type, d.Message))
	}
	cause := Cause{Topic: AboutFailure}
	switch {
	case story.Pending != nil:
		cause.URN, story.Subject = story.Pending.URN, story.Pending.URN.Short()
	case story.Holder != nil:
		cause.URN, story.Subject = story.Holder.URN(), story.Holder.URN().Short()
		story.Itself = creating == story.Holder || named.Name == "" || named.Type == state.RootType
		// To create what the state has under the same type and name is to have moved it to another parent.
		if story.Op == state.OpCreate && story.Holder.Gone == index.Never && x.Holds(story.Holder, r.Base) {
			story.Itself, story.Former = false, story.Holder.URNAt(r.Base)
		}
		if !story.Itself {
			story.Subject = named.Short()
		}
		if story.Holder.Gone != index.Never {
			story.Left = x.LastEvent(story.Holder, x.Latest())
		}
	case named.Name != "" && named.Type != state.RootType:
		story.Subject = named.Short()
	}
	cause.Story = story
	c := x.add(cause, analysis.Warning, "taken", story.Subject)
	if story.Pending != nil {
		restOn(c, story.Pending)
	}
	x.settleWith(r, c)
}

// failedOp returns the operation that failed on a resource in a run, which may be nil; or "".
func failedOp(r *match.Run, resource transcript.Resource) state.Op {
	if r == nil {
		return ""
	}
	at := slices.IndexFunc(r.Steps, func(s transcript.Step) bool {
		return s.Failed && s.Name == resource.Name && s.ShortType() == resource.ShortType()
	})
	if at < 0 {
		return ""
	}
	return r.Steps[at].Op
}

// stillToDelete returns the resource that one was probably renamed from: the only one of its type
// that the run's preview deletes, and that the run did not get to. It may be nil.
func (x *explainer) stillToDelete(r *match.Run, created transcript.Resource) *index.Identity {
	if r == nil {
		return nil
	}
	deleted := lists.Where(r.Unreached, func(s transcript.Step) bool { return s.Op == state.OpDelete && s.ShortType() == created.ShortType() })
	if len(deleted) != 1 {
		return nil
	}
	return x.Identify(deleted[0].Resource)
}

// pendingIn returns the latest pending creation that an error is about, unless a later run has made it; or nil.
func (x *explainer) pendingIn(d transcript.Diagnostic) *runs.Unfinished {
	terms := match.TermsOf(d.Message)
	return lists.Find(runs.UnfinishedAnalyzer.On(x.Pass), func(u *runs.Unfinished) bool {
		isAbout := d.Problem.Resource.Name != "" && d.Problem.Resource.Matches(string(u.URN)) || terms[u.Name]
		return u.Kind == index.PendingOperation && isAbout && x.neverCreated(u)
	})
}

func (x *explainer) explainRefusal(r *match.Run, d transcript.Diagnostic) {
	story := Refusal{Provider: x.refusedProvider(d), Unreachable: d.Problem.Kind == transcript.ClusterUnreachable, FromState: true}
	if story.Provider == nil {
		x.unmatched(UnknownProvider)
		return
	}
	if r != nil {
		story.Kind = r.Kind
		story.FromState = r.Kind != state.KindUpdate || slices.ContainsFunc(r.Steps, func(s transcript.Step) bool { return s.Refresh })
	}
	id, held := story.Provider.Identity, x.Record(story.Provider.Row)
	story.Credentials = providers.Credentials(held.Side(diff.Inputs))
	for _, path := range story.Credentials {
		if set := x.lastWritten(id, path); story.Since == nil || set.Ordinal > story.Since.Ordinal {
			story.Since = set
		}
	}
	for _, urn := range held.Dependencies {
		if host := x.Holder(urn, x.Latest()); story.Unreachable && host != nil && host.Gone != index.Never {
			story.Host = host
		}
	}
	if story.Unreachable && story.Host == nil {
		story.Host = x.lostHost(id)
	}
	x.add(Cause{Topic: AboutRefusal, URN: id.URN(), Story: story}, analysis.Warning, "credentials")
}

// lostHost returns a resource that a provider once depended on, and that has left the state since it
// last changed; or nil. A refresh takes such a dependency out of the provider's record.
func (x *explainer) lostHost(provider *index.Identity) *index.Identity {
	set := x.LastSet(provider, diff.Inputs, "", x.Latest())
	for _, urn := range x.Record(set.After).Dependencies {
		if host := x.Holder(urn, set.Ordinal); host != nil && host.Gone > set.Ordinal {
			return host
		}
	}
	return nil
}

// lastWritten returns the event that last set an input, or that may have if it is a secret.
func (x *explainer) lastWritten(id *index.Identity, path string) *index.Event {
	set := x.LastSet(id, diff.Inputs, path, x.Latest())
	_, later := x.Split(id, set.Ordinal)
	for i := range later {
		if x.HidesCause(&later[i]) && later[i].ChangedAt(path, func(c index.Change) bool { return c.Unknown }) {
			set = &later[i]
		}
	}
	return set
}

// refusedProvider returns the provider that an error names, that of its resource, or else the only one in question.
func (x *explainer) refusedProvider(d transcript.Diagnostic) *history.Provider {
	live := lists.Where(x.Providers(), func(p *history.Provider) bool { return p.Until == index.Never })
	named := transcript.Resource{URN: d.Problem.Provider}
	if state.IsProviderType(d.Problem.Resource.Type) {
		named = d.Problem.Resource
	}
	if p := lists.Find(live, func(p *history.Provider) bool {
		return named != transcript.Resource{} && named.Matches(string(p.Identity.URN()))
	}); p != nil {
		return p
	}
	if id := x.Culprit(d); id != nil {
		return x.ProviderOf(x.RecordUpTo(id, x.Latest()).Provider, x.Latest())
	}
	if d.Problem.Kind == transcript.ClusterUnreachable {
		live = lists.Where(live, func(p *history.Provider) bool { return providers.IsKubernetesProvider(p.Identity.URN()) })
	}
	live = lists.Prefer(live, func(p *history.Provider) bool {
		return len(providers.Credentials(x.Record(p.Row).Side(diff.Inputs))) > 0
	})
	if len(live) != 1 {
		return nil
	}
	return live[0]
}

func (x *explainer) explainPlugin(p *transcript.Problem) {
	story := MissingPlugin{Package: p.Package, Version: p.Version}
	cause := Cause{Topic: AboutRefusal}
	for _, provider := range x.Providers() {
		version := x.Record(provider.Row).PluginVersion()
		if provider.Until != index.Never || provider.Identity.URN().TypeName() != p.Package || p.Version != "" && strings.TrimPrefix(version, "v") != p.Version {
			continue
		}
		story.Providers, story.Version, cause.URN = append(story.Providers, provider), cmp.Or(story.Version, version), cmp.Or(cause.URN, provider.Identity.URN())
		story.Users = append(story.Users, lists.Map(x.UsersAt(provider, x.Latest()), (*index.Identity).URN)...)
	}
	cause.Story = story
	x.add(cause, analysis.Warning, "plugin", p.Package, p.Version)
}

func (x *explainer) explainConflict(r *match.Run, d transcript.Diagnostic) {
	story := Conflict{Identity: x.Culprit(d), Fields: d.Problem.Conflicts}
	cause := Cause{Topic: AboutFailure}
	if r == nil {
		r = &match.Run{Ordinal: index.Never}
	}
	if story.Identity != nil {
		cause.URN = story.Identity.URN()
		story.Drift = lists.Where(drift.Find(flap.FinderOf(x.Pass), history.Scope{Resource: story.Identity, To: x.Latest()}).Drift, func(v *drift.Verdict) bool {
			return v.Meets(r.Ordinal) && slices.ContainsFunc(story.Fields, func(c transcript.Conflict) bool { return providers.IsField(c.Field, v.Path) })
		})
	}
	if len(story.Drift) > 0 {
		cause.Path = story.Drift[0].Path
	}
	cause.Story = story
	c := x.add(cause, analysis.Warning, "conflict")
	restOn(c, story.Drift...)
	x.settleWith(r, c)
}
