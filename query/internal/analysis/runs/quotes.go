package runs

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/stackhist/hist/internal/index"
	"github.com/stackhist/hist/internal/lists"
	"github.com/stackhist/hist/query/internal/history"
)

// Quotes returns the test of whether an error has a string or number as a word of its own. Short ones are there too often by chance.
func Quotes(message string) func(value any) bool {
	words := strings.FieldsFunc(message, func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune("\"'`()[]{}<>,;=", c) })
	return func(value any) bool {
		const shortest = 2
		text := fmt.Sprint(value)
		_, isText := value.(string)
		_, isNumber := value.(float64)
		return (isText || isNumber) && len(text) >= shortest && slices.ContainsFunc(words, func(word string) bool { return strings.TrimRight(word, ".:") == text })
	}
}

// QuotedHolder returns the one live resource of a type whose cloud id an error quotes, or nil. An id as
// plain as "orders" tells only among the resources of the type that failed.
func QuotedHolder(h *history.History, resourceType, message string) *index.Identity {
	quotes := Quotes(message)
	holders := lists.Where(h.OfType(resourceType), func(id *index.Identity) bool {
		return id.Gone == index.Never && len(id.IDs) > 0 && quotes(id.IDs[len(id.IDs)-1].Value)
	})
	if len(holders) != 1 {
		return nil
	}
	return holders[0]
}
