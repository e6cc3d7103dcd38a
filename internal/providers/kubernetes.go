package providers

import (
	"slices"
	"strings"

	"github.com/stackhist/hist/internal/facts"
	"github.com/stackhist/hist/internal/state"
)

// IsKubernetes reports whether a resource type is that of a Kubernetes object.
func IsKubernetes(resourceType string) bool { return strings.HasPrefix(resourceType, "kubernetes:") }

// IsKubernetesProvider reports whether a URN names a provider of the Kubernetes package.
func IsKubernetesProvider(urn state.URN) bool { return urn.Type() == "pulumi:providers:kubernetes" }

// IsPatch reports whether a resource type sets some fields of an object that another owns.
func IsPatch(resourceType string) bool {
	return IsKubernetes(resourceType) && strings.HasSuffix(resourceType, "Patch")
}

// IsChart reports whether a resource type is that of a Helm chart, whose children the program does not declare.
func IsChart(resourceType string) bool {
	return strings.HasPrefix(resourceType, "kubernetes:helm.sh/") && strings.HasSuffix(resourceType, ":Chart")
}

// HoldsCredentials reports whether all that a type has under a property is a credential.
func HoldsCredentials(resourceType, property string) bool {
	return strings.HasPrefix(resourceType, "kubernetes:core/v1:Secret") && isSecretsField(property)
}

// IsSecretsData reports whether a member of an object is the data of a Secret's manifest.
func IsSecretsData(object map[string]any, key string) bool {
	return isSecretsField(key) && object["kind"] == "Secret"
}

func isSecretsField(key string) bool { return key == "data" || key == "stringData" }

// IsBookkeeping reports whether an output's printed path is the provider's or the server's own record.
func IsBookkeeping(resourceType, path string) bool {
	return facts.Builtin().Type(resourceType).Property(state.PathOf(path)).Has(facts.Bookkeeping)
}

// IsKubernetesOwn reports whether a label or annotation is in a domain that Kubernetes keeps for
// notes of its own, such as that of `kubectl rollout restart`. Users set those of the other domains.
func IsKubernetesOwn(path state.Path) bool {
	key, _ := path[len(path)-1].(string)
	domain, _, qualified := strings.Cut(key, "/")
	return qualified && slices.Contains([]string{
		"kubectl.kubernetes.io", "deployment.kubernetes.io", "pv.kubernetes.io", "volume.kubernetes.io", "volume.beta.kubernetes.io",
		"autoscaling.alpha.kubernetes.io", "endpoints.kubernetes.io", "control-plane.alpha.kubernetes.io", "batch.kubernetes.io",
	}, domain) || key == "kubernetes.io/change-cause" || key == "kubernetes.io/metadata.name"
}

// DeletesItself reports whether some inputs have Kubernetes delete the object after a while.
func DeletesItself(resourceType string, inputs map[string]any) bool {
	return IsKubernetes(resourceType) && !state.IsAbsent(state.Path{"spec", "ttlSecondsAfterFinished"}.Get(inputs))
}

// IsNetworkPolicy reports whether a type is Kubernetes's own, without which a pod takes traffic from anywhere.
func IsNetworkPolicy(resourceType string) bool {
	return IsKubernetes(resourceType) && strings.HasSuffix(resourceType, ":NetworkPolicy")
}
