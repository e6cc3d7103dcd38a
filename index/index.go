// Package index names the folder in which hist keeps the histories of Pulumi stacks, and the stacks
// in it. Hand a [Dir] to package ingest to fill it, and a [Dir] and a [Stack] to package query to
// ask about one.
package index

import "github.com/stackhist/hist/internal/index"

// Dir is an index folder. Its Path is made when the first stack is written. Its methods Stacks,
// Check, Rebuild and Forget list the stacks and look after them.
type Dir = index.Dir

// Stack is one stack in a [Dir], from its creation to its removal. It has the fields Name, Backend
// and Versions, and its String method returns the name by which commands take it.
type Stack = index.Stack

// DefaultPath returns the folder that the hist command uses: HIST_INDEX, or else one among the
// user's data.
func DefaultPath() (string, error) { return index.DefaultPath() }
