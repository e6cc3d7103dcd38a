// Package engine digests the events of Pulumi's engine, whether they come from an event log, from
// Pulumi Cloud or from SST.
//
// Events can hold secrets in the clear, in values and in free text. A digest is what may be stored.
package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/internal/state"
)

// Digest gathers the events of one run. The zero value is ready.
type Digest struct {
	// Kind, Result and Preview may be set where a backend has recorded them.
	Kind, Result string
	Preview      bool
	// Secrets are texts to mask beyond those that the events give away.
	Secrets []string

	run    state.Run
	events int
	// torn is set if an event could not be read, and mixed if some are of another run.
	torn, mixed bool
	resources   map[state.URN]*resource
	order       []*resource
	providers   map[string]bool
	config      map[string]string
	messages    messages
}

// resource is what the events say of one URN.
type resource struct {
	urn state.URN
	// reading is set between the two events of a refresh step, the second of which may have another op.
	reading bool
	read    *Step
	// action is the step that stands for what was done, and last the latest event.
	action, last    *Step
	keys            []string
	replaced        bool
	order           state.Order
	failed, awaited bool
}

// Empty reports whether no event was added.
func (d *Digest) Empty() bool { return d.events == 0 }

// Whole reports whether the log ran from its start to its end.
func (d *Digest) Whole() bool { return d.run.Events.Whole && !d.torn }

// Add takes the next event.
func (d *Digest) Add(e Event) {
	switch {
	case e.ResourcePreEvent != nil:
		d.resource(e.ResourcePreEvent).begin(&e.ResourcePreEvent.Metadata)
	case e.ResOutputsEvent != nil:
		d.resource(e.ResOutputsEvent).end(&e.ResOutputsEvent.Metadata)
	case e.ResOpFailedEvent != nil:
		r := d.resource(e.ResOpFailedEvent)
		r.failed, r.awaited = !e.ResOpFailedEvent.Awaited, e.ResOpFailedEvent.Awaited
	case e.PreludeEvent != nil:
		d.config = e.PreludeEvent.Config
	case e.DiagnosticEvent != nil:
		d.messages.add(*e.DiagnosticEvent)
	case e.ErrorEvent != nil:
		d.messages.engine = append(d.messages.engine, Diagnostic{Message: e.ErrorEvent.Error})
	case e.PolicyEvent != nil:
		if p := e.PolicyEvent; p.StopsRun() {
			d.AddError(p.ResourceURN, "policy "+p.PolicyName+": "+p.Message)
		}
	case e.SummaryEvent != nil:
		d.run.Events.Whole, d.run.Counts = true, e.SummaryEvent.ResourceChanges
		d.run.Preview = d.run.Preview || e.SummaryEvent.IsPreview
		d.run.Result = e.SummaryEvent.Result
	case e.CancelEvent != nil: // the last event of every run, cancelled or not
		d.run.Events.Whole = true
	default:
		return
	}
	d.events++
	d.run.Start, d.run.End = cmp.Or(d.run.Start, e.Timestamp), max(d.run.End, e.Timestamp)
}

// HasErrors reports whether any event gave an error.
func (d *Digest) HasErrors() bool { return len(d.messages.errors) > 0 }

// AddError takes an error that is known from elsewhere than the events.
func (d *Digest) AddError(urn, message string) {
	d.messages.add(Diagnostic{URN: state.URN(urn), Severity: "error", Message: message})
}

// resource notes what any step shows, and returns its resource.
func (d *Digest) resource(e *StepEvent) *resource {
	s := &e.Metadata
	if !s.URN.Valid() {
		return new(resource)
	}
	if d.resources == nil {
		d.resources, d.providers = map[state.URN]*resource{}, map[string]bool{}
		d.run.Stack = s.URN.Stack()
	}
	d.run.Preview = d.run.Preview || e.Planning
	d.run.Events.Read = d.run.Events.Read || s.Op == "refresh"
	if s.Op == "same" && s.Old != nil && s.Old.Custom && s.Old.ID == "" {
		d.run.Events.SkippedCreate = true
	}
	d.noteProvider(s.Old)
	if !e.Planning {
		d.noteProvider(s.New)
	}
	r := d.resources[s.URN]
	if r == nil {
		r = &resource{urn: s.URN}
		d.resources[s.URN], d.order = r, append(d.order, r)
	}
	r.last = s
	return r
}

func (d *Digest) noteProvider(s *State) {
	if s == nil {
		return
	}
	if _, id := s.Provider.Split(); id != "" {
		d.providers[id] = true
	}
}

// mostProviders is enough to know a stack by.
const mostProviders = 8

// Run returns the digest of the events so far.
func (d *Digest) Run() state.Run {
	run := d.run
	run.Kind = cmp.Or(d.Kind, d.kind())
	run.Preview = run.Preview || d.Preview
	run.Result = cmp.Or(d.Result, d.result())
	run.Providers = lists.Head(slices.Sorted(maps.Keys(d.providers)), mostProviders)
	run.Events.Whole = d.Whole()

	secrets := &secrets{digest: d}
	for _, r := range d.order {
		if r.action != nil {
			run.Events.Steps = append(run.Events.Steps, r.step())
		}
		if r.replaced {
			run.Events.Replacements = append(run.Events.Replacements, state.ReplaceEvent{URN: string(r.urn), Keys: r.keys, Order: r.order})
		}
		// A refresh of its own needs no event: its checkpoint shows what it found.
		if r.read == nil || run.Kind == state.KindRefresh && !run.Preview {
			continue
		}
		if found, changed := refreshed(r.read, secrets); changed {
			run.Events.Refreshed = append(run.Events.Refreshed, found)
		}
	}
	if causes := d.causes(run.Result); len(causes) > 0 {
		run.Events.MaskErrors = func(around state.Surroundings) []state.ErrorEvent { return d.maskErrors(causes, secrets, around) }
		run.Events.Errors = run.Events.MaskErrors(state.Surroundings{})
	}
	return run
}

func (d *Digest) result() string {
	switch {
	case d.run.Result == state.Succeeded:
		return state.Succeeded
	case d.run.Result != "" || len(d.messages.errors) > 0: // a backend records a cancelled run as failed
		return state.Failed
	}
	return ""
}

func (d *Digest) kind() string {
	var deletes, acts, compares, reads bool
	for _, r := range d.order {
		switch {
		case r.action != nil && r.action.Op == "delete":
			deletes = true
		case r.action != nil && !r.urn.IsProvider():
			acts = true
		case r.last.Op == "same" && r.last != r.read && r.isCustom():
			compares = true
		}
		reads = reads || r.read != nil
	}
	root := lists.Find(d.order, func(r *resource) bool { return r.urn.Type() == state.RootType })
	switch {
	case root != nil && root.action != nil && root.action.Op == "delete":
		return state.KindDestroy
	case reads && !deletes && !acts && !compares && d.run.Events.Whole && d.result() != state.Failed:
		return state.KindRefresh
	}
	return state.KindUpdate
}

// isCustom reports whether a provider manages the resource. A refresh that runs the program has
// steps for the others.
func (r *resource) isCustom() bool {
	return r.last.Old != nil && r.last.Old.ID != "" && !r.urn.IsProvider()
}
