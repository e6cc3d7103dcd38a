package simulation

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/stackhist/hist/integration/internal/harness/toy"
)

// The words of a story. Names of types and properties are drawn with no regard to what they stand for.
var (
	resourceNames = strings.Fields(`alder aspen beech birch cedar elder fir hazel holly juniper larch laurel linden
		maple myrtle oak olive pine poplar rowan spruce sumac teak walnut willow yew`)
	meaninglessTypes = strings.Fields("Blorp Quill Snarf Wexel")
	misleadingTypes  = strings.Fields("Bucket Database Cache Function TaskDefinition Volume")
	meaninglessNames = strings.Fields("zorb quiv flarn mib drox plim vask trell gorp snee wub kresh yalt oon frell jask")
	// bookkeepingNames look like something that a provider notes for itself, and settingNames do not.
	bookkeepingNames = strings.Fields("count version status replicaCount state generation revision usedBytes")
	settingNames     = strings.Fields("size limit memory capacity mode tier")
	valueWords       = strings.Fields("amber coral ivory jade lilac ochre pearl ruby slate topaz")
)

const (
	minResources, maxResources = 4, 8
	secretLength               = 20
)

// author makes up one story.
type author struct {
	*rand.Rand
	story   Story
	program toy.Program
	run     *Run
	names   []string // of resources, not yet used
	number  int      // the last that a value has used
	// spent holds what may happen only once in a story.
	spent map[string]bool
	// earlier has the values that releases have taken from settings.
	earlier []Edit
	edits   []Edit
}

// Generate returns the story of a seed.
func Generate(seed int) Story {
	a := &author{Rand: rand.New(rand.NewPCG(uint64(seed), 0x5eed)), number: 400, spent: map[string]bool{}}
	a.story = Story{Seed: seed, Aliases: map[string]string{}, Decrypt: a.chance(50)}
	a.names = shuffled(a, resourceNames)
	a.makeTypes()
	for i := range minResources + a.IntN(maxResources-minResources) {
		a.addResource(a.story.Types[i%len(a.story.Types)])
	}
	a.program.Outputs = toy.Props{
		addressOutput: toy.Ref(pick(a, a.program.Resources).Name, "id"),
		secretOutput:  toy.Secret(a.secret(0)),
		unreadOutput:  a.word(),
	}
	a.story.Runs = []Run{{Command: Up, Program: clone(a.program), Recorded: a.chance(50), ReaderFollows: true}}

	// In a calm story nobody touches the cloud, so that all drift is a false alarm.
	isCalm := a.chance(20)
	for range 5 + a.IntN(4) {
		a.addRun(isCalm)
	}
	return clone(a.story)
}

func (a *author) addRun(isCalm bool) {
	a.run = &Run{Recorded: a.chance(50), ShowSecrets: a.chance(25), ReaderFollows: a.chance(10)}
	switch n := a.IntN(100); {
	case n < 30:
		a.run.Command = Refresh
	case n < 38:
		a.run.Command, a.run.Refresh, a.run.Recorded = DriftCheck, true, true
	default:
		a.run.Command, a.run.Refresh = Up, a.chance(45)
	}
	willRefresh := a.run.Command == Refresh || a.run.Refresh
	if !isCalm && (willRefresh && a.chance(55) || a.chance(15)) {
		for range 1 + a.IntN(2) {
			a.editByHand()
		}
	}
	if a.run.Command == Up && a.chance(88) {
		for range 1 + a.IntN(2) {
			a.release()
		}
	}
	if a.run.Command != DriftCheck && a.chance(10) {
		a.run.Targets = []string{a.subject().Name}
	}
	if last := a.story.Runs[len(a.story.Runs)-1]; a.run.Command == Up && last.Fault.Op == toy.Delete && a.chance(30) {
		a.run.Fault = last.Fault
	}
	a.run.Program = clone(a.program)
	a.story.Runs = append(a.story.Runs, *a.run)
}

func (a *author) makeTypes() {
	tokens := shuffled(a, slices.Concat(meaninglessTypes[1:], misleadingTypes))
	for i, role := range shuffled(a, []string{holdsData, stateless, stateless, pick(a, []string{holdsData, stateless, ""})}) {
		if role == "" {
			tokens[i] = meaninglessTypes[0]
		}
		a.story.Types = append(a.story.Types, a.makeType("toy:index:"+tokens[i], role))
	}
}

func (a *author) makeType(token, role string) Type {
	t := Type{Token: token, Role: role, Uses: map[string]Use{}, Kind: toy.Kind{
		Properties: map[string]toy.Property{}, ComparesOutputs: a.chance(40), Fussy: a.chance(55), Coarse: a.chance(20),
		ReadsInputs: a.chance(65), Eager: a.chance(30), Resets: a.chance(50),
	}}
	add := func(use Use, p toy.Property) {
		for {
			name := pick(a, pick(a, [][]string{meaninglessNames, meaninglessNames, bookkeepingNames, bookkeepingNames, settingNames}))
			if t.Uses[name] == "" {
				t.Uses[name], t.Kind.Properties[name] = use, p
				return
			}
		}
	}
	add(setting, toy.Property{})
	add(key, toy.Property{Replaces: true})
	add(link, toy.Property{Replaces: a.chance(50)})
	if a.chance(22) {
		t.Kind.IDFrom = "name"
		t.Uses["name"], t.Kind.Properties["name"] = key, toy.Property{Replaces: true}
	}
	for _, use := range shuffled(a, []Use{setting, list, labels, secret, unmanaged})[:2+a.IntN(2)] {
		p := toy.Property{}
		if use == unmanaged && a.chance(70) {
			p.Default = a.scalar(nil)
		}
		add(use, p)
	}
	if a.chance(8) {
		add(stamp, toy.Property{})
	}
	habits := []toy.Habit{toy.Sorts, toy.Shuffles, toy.Lowers, toy.Reformats, toy.Fills, toy.Injects, toy.Moves, toy.Moves}
	for _, habit := range shuffled(a, habits)[:a.IntN(3)] {
		switch p := (toy.Property{Habit: habit}); habit {
		case toy.Sorts, toy.Shuffles:
			add(list, p)
		case toy.Lowers:
			add(setting, p)
		case toy.Reformats:
			add(document, p)
		case toy.Fills, toy.Injects:
			p.Default = a.scalar(nil)
			add(unmanaged, p)
		case toy.Moves:
			add(gauge, p)
		}
	}
	return t
}

func (a *author) addResource(t Type) *toy.Resource {
	res := toy.Resource{Name: a.newName(), Type: t.Token, Inputs: toy.Props{}, DeleteBeforeReplace: a.chance(30), RetainOnDelete: a.chance(12)}
	for _, name := range slices.Sorted(maps.Keys(t.Uses)) {
		switch use := t.Uses[name]; {
		case name == t.Kind.IDFrom:
			res.Inputs[name] = a.word()
		case t.Kind.Properties[name].Habit == toy.Lowers:
			res.Inputs[name] = strings.ToUpper(a.word())
		case use == setting || use == key:
			res.Inputs[name] = a.scalar(nil)
		case use == link && len(a.program.Resources) > 0 && a.chance(45):
			res.Inputs[name] = toy.Ref(pick(a, a.program.Resources).Name, "id")
		case use == list:
			res.Inputs[name] = []any{"m" + a.word(), "z" + a.word(), "a" + a.word()} // sorted neither way
		case use == labels:
			res.Inputs[name] = toy.Props{"team": a.word(), pick(a, bookkeepingNames): a.word()}
		case use == document:
			res.Inputs[name] = documentWith(a.word())
		case use == secret:
			res.Inputs[name] = toy.Secret(a.secret(0))
		case use == stamp:
			res.Inputs[name] = toy.Now
		}
	}
	a.program.Resources = append(a.program.Resources, res)
	if a.chance(12) {
		a.last().IgnoreChanges = a.properties(&res, setting)[:1]
	}
	return a.last()
}

func (a *author) last() *toy.Resource { return &a.program.Resources[len(a.program.Resources)-1] }

func documentWith(word string) string { return fmt.Sprintf(`{"rules":[{"match":%q}],"depth":2}`, word) }

// subject picks a resource, and favours those that were edited by hand, since that is where a
// release and an edit meet.
func (a *author) subject() *toy.Resource {
	if len(a.edits) > 0 && a.chance(35) {
		if res := a.named(pick(a, a.edits).Resource); res != nil {
			return res
		}
	}
	return &a.program.Resources[a.IntN(len(a.program.Resources))]
}

func (a *author) named(name string) *toy.Resource {
	if at := slices.IndexFunc(a.program.Resources, func(res toy.Resource) bool { return res.Name == name }); at >= 0 {
		return &a.program.Resources[at]
	}
	return nil
}

// properties returns those of a resource that have one of these uses, in a random order.
func (a *author) properties(res *toy.Resource, uses ...Use) []string {
	all := a.story.typeOf(res.Type).Uses
	return shuffled(a, slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return !slices.Contains(uses, all[name]) }))
}

// once reports whether this is the first time that it is asked about something.
func (a *author) once(what ...string) bool {
	isFirst := !a.spent[fmt.Sprint(what)]
	a.spent[fmt.Sprint(what)] = true
	return isFirst
}

func (a *author) newName() string {
	name := a.names[0]
	a.names = a.names[1:]
	return name
}

// word returns a string that the story has not used.
func (a *author) word() string {
	a.number++
	return fmt.Sprint(pick(a, valueWords), "-", a.number)
}

// scalar returns a value that the story has not used, of the same type as another if that is not nil.
func (a *author) scalar(like any) any {
	if _, isNumber := like.(float64); isNumber || like == nil && a.chance(50) {
		a.number++
		return float64(a.number)
	}
	return a.word()
}

// secret returns a new secret. Those of the program are all equally long.
func (a *author) secret(longer int) string {
	var text strings.Builder
	for i := range secretLength + longer {
		text.WriteByte(pick(a, []byte([]string{"bcdfghjkmnpqrstvwxz", "BCDFGHJKMNPQRSTVWXZ", "23456789"}[i%3])))
	}
	a.story.Secrets = append(a.story.Secrets, text.String())
	return text.String()
}

func (a *author) chance(percent int) bool { return a.IntN(100) < percent }

func pick[T any](a *author, from []T) T { return from[a.IntN(len(from))] }

func shuffled[T any](a *author, items []T) []T {
	items = slices.Clone(items)
	a.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}
