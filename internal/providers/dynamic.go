package providers

// Code is the input that holds a dynamic provider's serialised code, with all that the code captures.
const Code = "__provider"

// IsDynamic reports whether inputs are those of a dynamic provider's resource.
func IsDynamic(inputs map[string]any) bool {
	_, has := inputs[Code]
	return has
}
