package transcript

import (
	"cmp"
	"strings"

	"github.com/stackhist/hist/internal/state"
)

// maxHints bounds the search for a hint to merge with. No real log names so many stacks.
const maxHints = 256

// parseStackName reads stack, org/stack or org/project/stack.
func parseStackName(text string) state.StackName {
	parts := strings.Split(text, "/")
	name := state.StackName{Stack: parts[len(parts)-1]}
	// "organization" is what a self-managed backend prints for having none.
	if len(parts) > 1 && parts[0] != "organization" {
		name.Org = parts[0]
	}
	if len(parts) > 2 {
		name.Project = parts[1]
	}
	for _, part := range []*string{&name.Org, &name.Project, &name.Stack} {
		if isShortened(*part) {
			*part = ""
		}
	}
	return name
}

func stackOfURN(urn string) state.StackName {
	parts := strings.SplitN(strings.TrimPrefix(urn, urnPrefix), "::", 3)
	if len(parts) < 3 || len(parts[0])+len(parts[1]) > 256 || strings.ContainsAny(parts[0]+parts[1], " \t\n") || isShortened(parts[0]+parts[1]) {
		return state.StackName{}
	}
	return state.StackName{Stack: parts[0], Project: parts[1]}
}

// mergeNames joins two partial names, if they can be names of one stack.
func mergeNames(a, b state.StackName) (state.StackName, bool) {
	if !a.Agrees(b) {
		return a, false
	}
	return state.StackName{Org: cmp.Or(a.Org, b.Org), Project: cmp.Or(a.Project, b.Project), Stack: cmp.Or(a.Stack, b.Stack)}, true
}

func (p *parser) hint(name state.StackName) {
	if name.Stack == "" {
		return
	}
	for i, known := range p.result.Stacks {
		if merged, ok := mergeNames(known, name); ok {
			p.result.Stacks[i] = merged
			return
		}
	}
	if len(p.result.Stacks) < maxHints {
		p.result.Stacks = append(p.result.Stacks, name)
	}
}

func (p *parser) addRoot(name string) {
	if !isShortened(name) {
		p.roots.add(name)
	}
}

// learnStack takes what a resource of the run tells of its stack.
func (p *parser) learnStack(r *run, res Resource) {
	name := stackOfURN(res.URN)
	if res.Type == state.RootType && !isShortened(res.Name) {
		p.addRoot(res.Name)
		if project, ok := strings.CutSuffix(res.Name, "-"+r.Stack.Stack); ok && res.URN == "" && r.Stack.Stack != "" {
			name.Project = project
		}
	}
	var ok bool
	if r.Stack, ok = mergeNames(r.Stack, name); !ok {
		p.hint(name)
	}
}
