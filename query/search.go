package query

import (
	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/browse"
	"github.com/stackhist/hist/query/internal/history"
)

// Match is a place where a text came or went.
type Match struct {
	// URN is empty for stack config.
	URN  URN    `json:"urn"`
	Side string `json:"side"`
	Path string `json:"path"`
	// NamedPath is as in a Change.
	NamedPath string `json:"named_path,omitempty"`
	// Event is "appeared" or "left".
	Event string `json:"event"`
	// Value holds the text: the new value where it appeared, and the old one where it left.
	Value Value `json:"value"`
	// Inner is the place within a string of JSON, YAML or several lines, and InnerValue what is there.
	Inner      string `json:"inner,omitempty"`
	InnerValue Value  `json:"inner_value,omitzero"`
	// Bookkeeping is set for an output that the provider or the server keeps for itself.
	Bookkeeping bool `json:"bookkeeping,omitempty"`
	// EchoesInput is set for an output that only repeats a match among the inputs.
	EchoesInput bool `json:"echoes_input,omitempty"`
	Update
}

// Search lists, newest first, where a text came into or left a value, a key, a cloud id or the
// config. Letter case counts. Secrets cannot be searched.
func (h *History) Search(text string, f Filter) ([]Match, error) { return h.search(text, f, false) }

// SearchIgnoringCase is Search, where letter case does not count.
func (h *History) SearchIgnoringCase(text string, f Filter) ([]Match, error) {
	return h.search(text, f, true)
}

func (h *History) search(text string, f Filter, ignoreCase bool) ([]Match, error) {
	if text == "" {
		return nil, errs.Errorf("the text to search for is empty").Hint("give a value or a part of one")
	}
	s, err := h.scope(f)
	if err != nil {
		return nil, err
	}
	return lists.Map(browse.Search(h.history, s, h.mask, text, ignoreCase), h.match), nil
}

func (h *History) match(found browse.Match) Match {
	m := Match{
		URN: found.URN, Side: found.Side.String(), Path: found.Path.String(), NamedPath: found.NamedPath, Event: "appeared",
		Value: found.Value, EchoesInput: found.EchoesInput, Bookkeeping: found.Bookkeeping, Update: h.words.Update(found.Ordinal),
	}
	if found.Inner != "" {
		m.Inner, m.InnerValue = found.Inner, found.Part
	}
	if found.Left {
		m.Event = "left"
	}
	if found.URN == "" {
		m.Side, m.Path = "config", history.ConfigPath(found.Path)
	}
	return m
}
