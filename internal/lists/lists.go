// Package lists has what package slices lacks. No function changes the list that it is given.
package lists

import "slices"

// Where returns the items that pass a test. The result is never nil, so in JSON it is a list.
func Where[T any](items []T, keep func(T) bool) []T {
	kept := []T{}
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Prefer returns the items that pass a test or, if none does, all of them.
func Prefer[T any](items []T, better func(T) bool) []T {
	if kept := Where(items, better); len(kept) > 0 {
		return kept
	}
	return items
}

// Find returns the first item that passes a test, or nil.
func Find[T any](items []*T, fits func(*T) bool) *T {
	if at := slices.IndexFunc(items, fits); at >= 0 {
		return items[at]
	}
	return nil
}

// Map converts every item. The result is never nil.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// Count returns how many items pass a test.
func Count[T any](items []T, counts func(T) bool) int {
	n := 0
	for _, item := range items {
		if counts(item) {
			n++
		}
	}
	return n
}

// Head returns up to limit items from the start.
func Head[T any](items []T, limit int) []T { return items[:min(len(items), limit)] }

// Distinct returns the items without their repeats.
func Distinct[T comparable](items []T) []T {
	seen := map[T]bool{}
	return Where(items, func(item T) bool {
		first := !seen[item]
		seen[item] = true
		return first
	})
}

// Group sorts items into groups with an equal key, in the order of their first appearance.
func Group[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	places := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, known := places[k]; !known {
			places[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], item)
	}
	return groups
}

// TrueFirst compares two conditions for a sort that puts those that hold first.
func TrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
