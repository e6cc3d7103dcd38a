package providers

import "github.com/stackhist/hist/internal/state"

// IsKubernetesProvider reports whether a URN names a provider of the Kubernetes package.
func IsKubernetesProvider(urn state.URN) bool { return urn.Type() == "pulumi:providers:kubernetes" }

// HoldsCredentials reports whether all that a type has under a property is a credential.
func HoldsCredentials(resourceType, property string) bool {
	return resourceType == "kubernetes:core/v1:Secret" && (property == "data" || property == "stringData")
}
