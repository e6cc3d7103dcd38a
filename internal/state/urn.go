package state

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"

	"github.com/stackhist/hist/internal/words"
)

// Resource types that Pulumi itself defines.
const (
	RootType           = "pulumi:pulumi:Stack"
	StackReferenceType = "pulumi:pulumi:StackReference"
	providerTypePrefix = "pulumi:providers:"
)

// URN is a resource's name in a state. Unlike Pulumi's own type it tolerates malformed text,
// which is then its own name and has no other parts.
type URN string

// Valid reports whether u has the form of a URN.
func (u URN) Valid() bool {
	// Pulumi's own test can count the prefix's colon as half of a separator.
	parts, found := strings.CutPrefix(string(u), urn.Prefix)
	return found && strings.Count(parts, urn.NameDelimiter) >= 3
}

// Name returns the logical name.
func (u URN) Name() string {
	if !u.Valid() {
		return string(u)
	}
	return urn.URN(u).Name()
}

// Type returns the resource's own type, without those of its ancestors.
func (u URN) Type() string {
	// The analyses ask this all the time, and Pulumi's own method checks the whole URN twice.
	rest, valid := strings.CutPrefix(string(u), urn.Prefix)
	var types string
	for i := 0; i < 3 && valid; i++ {
		types, rest, valid = strings.Cut(rest, urn.NameDelimiter)
	}
	if !valid {
		return ""
	}
	return types[strings.LastIndex(types, urn.TypeDelimiter)+1:]
}

// Stack returns the project and stack that u belongs to.
func (u URN) Stack() StackName {
	if !u.Valid() {
		return StackName{}
	}
	return StackName{Project: string(urn.URN(u).Project()), Stack: string(urn.URN(u).Stack())}
}

// InStack returns u as `pulumi stack rename` would rewrite it.
func (u URN) InStack(name StackName) URN {
	if !u.Valid() {
		return u
	}
	types, logical := string(urn.URN(u).QualifiedType()), u.Name()
	if types == RootType {
		logical = name.Project + "-" + name.Stack
	}
	return URN(urn.Prefix + name.Stack + "::" + name.Project + "::" + types + "::" + logical)
}

// IsProviderType reports whether a resource type is that of a provider.
func IsProviderType(resourceType string) bool {
	return strings.HasPrefix(resourceType, providerTypePrefix)
}

// IsProvider reports whether u names a provider.
func (u URN) IsProvider() bool { return IsProviderType(u.Type()) }

// IsDefaultProvider reports whether u names a provider that the engine made by itself.
func (u URN) IsDefaultProvider() bool {
	return u.IsProvider() && strings.HasPrefix(u.Name(), "default")
}

// Short returns the last word of the type and the name, such as "Bucket uploads".
func (u URN) Short() string {
	switch {
	case u.Type() == "":
		return u.Name()
	case u.IsProvider():
		return "provider " + u.Name()
	}
	return u.TypeName() + " " + u.Name()
}

// TypeName returns the end of the type, such as "Bucket".
func (u URN) TypeName() string {
	kind := u.Type()
	return kind[strings.LastIndexByte(kind, ':')+1:]
}

// ProviderRef names one instance of a provider: its URN, "::" and its id.
type ProviderRef string

// Split returns the provider's URN and id. The id is empty if p has no such form.
func (p ProviderRef) Split() (URN, string) {
	at := strings.LastIndex(string(p), "::")
	if at < 0 {
		return URN(p), ""
	}
	return URN(p[:at]), string(p[at+2:])
}

// URN returns the provider's URN.
func (p ProviderRef) URN() URN {
	provider, _ := p.Split()
	return provider
}

// ID returns the provider's id.
func (p ProviderRef) ID() string {
	_, id := p.Split()
	return id
}

// Short names the provider in a sentence, such as "provider east (id 09fe6cf7)".
func (p ProviderRef) Short() string {
	return p.URN().Short() + " (id " + words.ShortID(p.ID()) + ")"
}

// NewProviderRef joins a provider's URN and id.
func NewProviderRef(provider URN, id string) ProviderRef {
	return ProviderRef(string(provider) + "::" + id)
}
