package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A Pulumi package does not say which Terraform resource each of its types is bridged from, and the
// names differ freely: aws:rds/instance:Instance is aws_db_instance. So they are paired by how alike
// both their names and their properties are.

// unlike has the pairs that their likeness does not find.
var unlike = map[string]string{
	"aws:lb/loadBalancer:LoadBalancer":                            "aws_lb",
	"azure:lb/loadBalancer:LoadBalancer":                          "azurerm_lb",
	"aws:directconnect/linkAggregationGroup:LinkAggregationGroup": "aws_dx_lag",
}

// pair returns the Terraform name of each resource that has one.
func pair(resources []*resource, terraform map[string]*block) map[*resource]string {
	type candidate struct {
		resource *resource
		name     string
		score    float64
	}
	var candidates []candidate
	properties, letters := map[string]set{}, map[string]set{}
	names := slices.Sorted(maps.Keys(terraform))
	for _, name := range names {
		properties[name] = stems(slices.Collect(maps.Keys(terraform[name].Inner.fields())))
		letters[name] = trigrams(withoutProvider(name))
	}
	for _, r := range resources {
		if name := unlike[r.token]; name != "" {
			candidates = append(candidates, candidate{r, name, 2})
		}
		module, kind := moduleAndName(r.token)
		own := stems(slices.Collect(maps.Keys(r.outputs)))
		long, short := trigrams(strings.TrimPrefix(module, "index")+kind), trigrams(kind)
		for _, name := range names {
			if shared := likeness(own, properties[name]); shared >= 0.4 {
				// The module counts for a little more, since many modules have a Policy.
				alike := max(likeness(long, letters[name]), 0.9*likeness(short, letters[name]))
				if shared+alike >= 1 && alike > 0.1 {
					candidates = append(candidates, candidate{r, name, shared + alike})
				}
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	paired, taken := map[*resource]string{}, set{}
	for _, c := range candidates {
		if paired[c.resource] == "" && !taken[c.name] {
			paired[c.resource], taken[c.name] = c.name, true
		}
	}
	// A type that was renamed may live on under both tokens, as Bucket and BucketV2 do.
	for _, r := range resources {
		for _, other := range resources {
			if paired[r] == "" && (slices.Contains(other.aliases, r.token) || slices.Contains(r.aliases, other.token)) {
				paired[r] = paired[other]
			}
		}
	}
	return paired
}

type set map[string]bool

// likeness is the share of all members that both sets have.
func likeness(a, b set) float64 {
	both := 0
	for member := range a {
		if b[member] {
			both++
		}
	}
	return float64(both) / float64(max(1, len(a)+len(b)-both))
}

func trigrams(text string) set {
	text = "^" + flat(text) + "$"
	all := set{}
	for i := range len(text) - 2 {
		all[text[i:i+3]] = true
	}
	return all
}

func stems(names []string) set {
	all := set{}
	for _, name := range names {
		if name != "id" && name != "timeouts" {
			all[strings.TrimRight(flat(name), "iesy")] = true
		}
	}
	return all
}

// flat is alike for snake_case and camelCase.
func flat(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

func withoutProvider(terraformName string) string {
	_, name, _ := strings.Cut(terraformName, "_")
	return name
}

// moduleAndName gives s3 and Bucket for aws:s3/bucket:Bucket.
func moduleAndName(token string) (module, name string) {
	parts := strings.Split(token, ":")
	module, _, _ = strings.Cut(parts[1], "/")
	return module, parts[2]
}
