// Package state is hist's model of Pulumi state: snapshots, resources, property values, URNs,
// property paths and update records.
//
// A resource keeps its JSON text and decodes on demand. The text is held in parts, by how often
// each changes, and neighbouring snapshots share the parts and resources that did not. So equal
// pointers mean equal content, and nothing reachable from a snapshot may be modified.
package state
