package query

import (
	"github.com/stackhist/hist/query/internal/describe"
	"github.com/stackhist/hist/query/internal/safe"
)

// Value is a property value that is safe to show: a secret is the text "[secret]", and a likely
// credential is masked. The zero Value stands for a property that is not there. It marshals as plain
// JSON, and has the methods IsZero, String, Short and Equal.
type Value = safe.Value

// Change is one difference between two records of a resource, or between two configs. It has the
// fields Side, Path, Old, New, Inside and Cosmetic, which docs/json.md explains.
type Change = safe.Change

// Inner is a difference within a string. It has the fields Place, Old and New.
type Inner = safe.Inner

// Update is a version and the run that made it. Its fields, such as Version, Kind, Time, Commit and
// Author, are the keys that docs/json.md lists for an update.
type Update = describe.Update
