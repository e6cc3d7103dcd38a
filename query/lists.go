package query

import "github.com/stackhist/hist/internal/lists"

func where[T any](items []T, keep func(T) bool) []T { return lists.Where(items, keep) }

func each[T, U any](items []T, convert func(T) U) []U { return lists.Map(items, convert) }

func count[T any](items []T, counts func(T) bool) int { return lists.Count(items, counts) }
