// Package toy is a Pulumi language host and resource provider in one, so that the real CLI can
// write histories with no plugin to download and no cloud to call. The language runs a Program,
// which is plain data; the provider keeps its resources in a Cloud, which is a folder. A Lab is a
// second provider, for generated stories.
package toy

// Resource types that a Program treats specially. Any other type must be in the package "toy".
const (
	ThingType    = "toy:index:Thing"
	ProviderType = "pulumi:providers:toy"
	// StackReferenceType takes the input "name" and has the output "outputs".
	StackReferenceType = "pulumi:pulumi:StackReference"
)

// Types whose changes the provider reports itself, as real ones do. For any other, the engine
// compares the inputs and names each path.
const (
	// CoarseType names the top-level inputs that changed, and no paths.
	CoarseType = "toy:index:Coarse"
	// BridgedType compares the new inputs with the old outputs, and names top-level paths.
	BridgedType = "toy:index:Bridged"
)

// Inputs that mean something to the provider.
const (
	// RegionInput is the provider setting whose change replaces a provider and its resources.
	RegionInput = "region"
	// FailInput makes the create or update of a resource fail, with the input's value as message.
	FailInput = "fail"
	// RackInput replaces a resource of CoarseType or BridgedType when it changes.
	RackInput = "rack"
	// RestlessInput names a path at which the provider sees such a resource differ on every run.
	RestlessInput = "restless"
)

// ProgramFile is the file in the project folder that holds the Program as JSON.
const ProgramFile = "program.json"

// Props are properties: JSON values, among which Secret and Ref may stand at any depth.
type Props = map[string]any

// Program is a Pulumi program. Its resources are registered in order and refer to earlier ones
// by name.
type Program struct {
	Resources []Resource
	Outputs   Props
}

// Resource is one registration. Its outputs are a copy of its inputs.
type Resource struct {
	Name      string
	Type      string // ThingType if empty
	Component bool
	Inputs    Props

	Parent      string
	Provider    string
	DependsOn   []string
	DeletedWith string

	Aliases             []string // earlier names or URNs
	ReplaceOnChanges    []string
	IgnoreChanges       []string
	DeleteBeforeReplace bool
	Protect             bool
	RetainOnDelete      bool
	HideDiffs           []string
	ImportID            string
	ReadID              string // makes it a resource that is only read
	// Migrations rewrite the earlier state of its children, without a step.
	Migrations []Migration
}

const (
	signatureKey    = "4dabf18193072939515e22adb298388d"
	secretSignature = "1b47061264138c4ac30d75fd1eb44270"
	unknownValue    = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
	refKey          = "$ref"
	refPathKey      = "$path"
)

// Secret marks a value as secret.
func Secret(value any) Props {
	return Props{signatureKey: secretSignature, "value": value}
}

// Ref stands for an output of an earlier resource and makes a property dependency on it. The
// path is "id", or keys joined by dots.
func Ref(resource, path string) Props {
	return Props{refKey: resource, refPathKey: path}
}
