package state

import "slices"

// PathIndex finds what is filed at, above or below a printed path, in a time that does not grow
// with the number of paths. The zero value is empty.
type PathIndex[T comparable] struct {
	items map[place][]T
	filed map[filing[T]]bool
}

// place is a path, or all that lies below it.
type place struct {
	path  string
	below bool
}

type filing[T comparable] struct {
	place
	item T
}

// eachOuter visits the paths that a path lies within, but for itself.
func eachOuter(path string, visit func(outer string)) {
	for i := range len(path) {
		if i == 0 || path[i] == '.' || path[i] == '[' {
			visit(path[:i])
		}
	}
}

// Add files an item under a path. Equal items are kept once for each place.
func (x *PathIndex[T]) Add(path string, item T) {
	if x.items == nil {
		x.items, x.filed = map[place][]T{}, map[filing[T]]bool{}
	}
	file := func(at place) {
		if key := (filing[T]{at, item}); !x.filed[key] {
			x.filed[key], x.items[at] = true, append(x.items[at], item)
		}
	}
	file(place{path, false})
	eachOuter(path, func(outer string) { file(place{outer, true}) })
}

// Around returns the items whose paths lie within path, or that path lies within.
func (x *PathIndex[T]) Around(path string) []T {
	found := slices.Concat(x.items[place{path, false}], x.items[place{path, true}])
	eachOuter(path, func(outer string) { found = append(found, x.items[place{outer, false}]...) })
	return found
}

// AnyAround reports whether an item of Around passes a test. It copies none, and stops at the first.
func (x *PathIndex[T]) AnyAround(path string, test func(T) bool) bool {
	passes := func(at place) bool { return slices.ContainsFunc(x.items[at], test) }
	found := passes(place{path, false}) || passes(place{path, true})
	eachOuter(path, func(outer string) { found = found || passes(place{outer, false}) })
	return found
}
