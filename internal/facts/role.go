package facts

// Role is what a row says of a property or of a whole type.
type Role uint8

// A property has at most one of the first four roles, and a type at most one of HoldsData and Stateless.
// The generated schemas hold the roles up to ForcesReplacement by their numbers.
const (
	// Setting is a property that a program can set.
	Setting Role = iota
	// ReadOnly is an output that no program can set, and that is neither Bookkeeping nor Watched.
	ReadOnly
	// Bookkeeping is the provider's or the server's own record. A change of it may be dismissed.
	Bookkeeping
	// Watched is a read-only output that matters, such as an instance's state.
	Watched

	// Computed is a setting that the cloud fills in when the program leaves it out. It says nothing
	// of the properties below it.
	Computed
	// Map is a property whose keys are the user's own, and all that is below it.
	Map
	// Set is a list whose order means nothing.
	Set
	// ListKey is a list whose members are told apart by the keys in the row's value.
	ListKey
	Secret
	// Name is the physical name, which two objects in one place cannot share.
	Name
	// Place is a region, project, account or cluster.
	Place
	// ForcesReplacement is good evidence where it holds. Its absence means nothing.
	ForcesReplacement
	// ShowsIn is asked through [Type.ShowsIn].
	ShowsIn
	// Automatic is a setting that the cloud changes by itself, if what the row names is there. See [Row.Automates].
	Automatic
	// Down has values with which the object is stopped, revoked or otherwise out of service.
	Down

	// HoldsData is a type, or a part of one such as a replica, that takes data with it when it goes.
	HoldsData
	Stateless
	// MayHoldData is a guess from a type's name, for one that has neither of those.
	MayHoldData
	// GuardsData is a type that sets retention, versioning or backups for another resource.
	GuardsData

	// Access decides who can reach or do what. So does a property with one of the next three roles.
	Access
	// Opens has values that let in everyone, or allow everything.
	Opens
	// Source holds the addresses or groups that a firewall's rule lets in.
	Source
	// Grantee holds those who are given what the object around it grants.
	Grantee
	// Port and Protocol say which traffic a firewall's rule is about.
	Port
	Protocol
	// Denies has values with which the rule around it lets nobody in.
	Denies
	// Restricts has values that keep people out, so that to lose the last of them opens access.
	Restricts

	// Retention says how long data is kept.
	Retention
	// Protects has values with which backups, versioning or the like are on.
	Protects
	// Expires has values with which the rule around it deletes data.
	Expires
	// BlocksDelete, KeepsCopy, Abandons and Wipes have values that bear on a deletion. See [Term].
	BlocksDelete
	KeepsCopy
	Abandons
	Wipes
)

// valueForm is what a row of some role has in its last column.
type valueForm uint8

const (
	optionalCondition valueForm = iota
	keyNames
	ownerAndPath
	pathOrType
	valuesAlone
	valuesAndText
)

var roleForms = [...]struct {
	name  string
	value valueForm
}{
	Setting:           {"setting", optionalCondition},
	ReadOnly:          {"read-only", optionalCondition},
	Bookkeeping:       {"bookkeeping", optionalCondition},
	Watched:           {"watched", optionalCondition},
	Computed:          {"computed", optionalCondition},
	Automatic:         {"automatic", pathOrType},
	Down:              {"down", valuesAndText},
	Map:               {"map", optionalCondition},
	Set:               {"set", optionalCondition},
	ListKey:           {"list-key", keyNames},
	Secret:            {"secret", optionalCondition},
	Name:              {"name", optionalCondition},
	Place:             {"place", optionalCondition},
	ForcesReplacement: {"forces-replacement", optionalCondition},
	ShowsIn:           {"shows-in", ownerAndPath},
	HoldsData:         {"holds-data", optionalCondition},
	Stateless:         {"stateless", optionalCondition},
	MayHoldData:       {"may-hold-data", optionalCondition},
	GuardsData:        {"guards-data", optionalCondition},
	Access:            {"access", optionalCondition},
	Opens:             {"opens", valuesAndText},
	Source:            {"source", optionalCondition},
	Grantee:           {"grantee", optionalCondition},
	Port:              {"port", optionalCondition},
	Protocol:          {"protocol", optionalCondition},
	Denies:            {"denies", valuesAlone},
	Restricts:         {"restricts", valuesAndText},
	Expires:           {"expires", valuesAndText},
	Retention:         {"retention", valuesAndText},
	Protects:          {"protects", valuesAndText},
	BlocksDelete:      {"blocks-delete", valuesAndText},
	KeepsCopy:         {"keeps-copy", valuesAndText},
	Abandons:          {"abandons", valuesAndText},
	Wipes:             {"wipes", valuesAndText},
}

func (r Role) String() string { return roleForms[r].name }

// roles is a set of them.
type roles uint64

const (
	kindsOfProperty roles = 1<<Setting | 1<<ReadOnly | 1<<Bookkeeping | 1<<Watched
	kindsOfType     roles = 1<<HoldsData | 1<<Stateless
	kindsOfAccess   roles = 1<<Access | 1<<Opens | 1<<Source | 1<<Grantee | 1<<Restricts

	// ofWholeTypes need no path.
	ofWholeTypes = kindsOfType | 1<<MayHoldData | 1<<GuardsData | 1<<Access | 1<<Opens | 1<<Protects | 1<<ShowsIn | 1<<KeepsCopy | 1<<Wipes
	// passToKeys hold for all that is below a property, and passToMembers for the members of a list.
	passToKeys    = kindsOfProperty | 1<<Map | 1<<Secret | 1<<ForcesReplacement | 1<<Access
	passToMembers = ^roles(1<<Set | 1<<ListKey)
)

func (s roles) has(r Role) bool { return s&(1<<r) != 0 }

// after returns the roles that hold once a row has had its say.
func (s roles) after(row *Row) roles {
	switch {
	case row.Not && row.Role == Access:
		return s &^ kindsOfAccess
	case row.Not:
		return s &^ (1 << row.Role)
	case kindsOfProperty.has(row.Role):
		s &^= kindsOfProperty
	case kindsOfType.has(row.Role):
		s &^= kindsOfType
	}
	return s | 1<<row.Role
}
