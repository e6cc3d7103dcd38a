package synthetic

import "fmt"

// Preview returns what pulumi preview --diff prints for a new release of some resources. Each has
// a number of further lines, as of a long setting that is added.
func (h *History) Preview(resources, lines int) []byte {
	out := fmt.Appendf(nil, "Previewing update (prod):\n  pulumi:pulumi:Stack: (same)\n    [urn=%s]\n", h.rootURN())
	for _, s := range h.services[reserved:][:resources] {
		out = fmt.Appendf(out, "    ~ %s: (update)\n        [id=%s]\n        [urn=%s]\n        [provider=%s]\n", s.kind, s.id, s.urn, h.providerRef())
		out = fmt.Appendf(out, "      ~ image: \"registry.example.com/%[1]s:r%[2]d\" => \"registry.example.com/%[1]s:r%[3]d\"\n", s.name, s.release, h.version+1)
		if lines == 0 {
			continue
		}
		out = append(out, "      + settings: {\n"...)
		for i := range lines {
			out = fmt.Appendf(out, "          + setting%04d: \"https://%s.example.com/routes/%d\"\n", i, s.name, i)
		}
		out = append(out, "        }\n"...)
	}
	return fmt.Appendf(out, "Resources:\n    ~ %d to update\n    %d unchanged\n", resources, h.Resources-1-resources)
}
