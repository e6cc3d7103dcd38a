package redact

import (
	_ "embed"
	"strings"
	"sync"
)

//go:embed words.txt
var wordList string

// role is a set of the parts that a word can play in an error message. See words.txt.
type role uint32

const (
	article role = 1 << iota
	be
	modal
	link
	adverb
	fault
	sign
	adjective
	verb
	matter
	noun
	holder
	credential
	label
	status
	product

	// The forms of a verb: creating, created and creates.
	doing
	done
	does

	// These are told by their shape, or by the stack.
	count      // 3
	httpStatus // 403
	action     // CreateBucket
	name       // a code, a mask, or a text that the stack has in the clear

	glue = article | be | modal | link
)

var sections = map[string]role{
	"article": article, "be": be, "modal": modal, "link": link, "adverb": adverb, "fault": fault, "sign": sign,
	"adjective": adjective, "verb": verb, "matter": matter, "noun": noun, "holder": holder, "credential": credential,
	"label": label, "status": status, "product": product, "name": name,
}

type vocabulary struct {
	roles map[string]role
	// phrases are pairs of words that belong together, whatever their roles.
	phrases map[[2]string]bool
	// letterPairs has the letters that follow each other in some word.
	letterPairs [26][26]bool
}

var english = sync.OnceValue(func() *vocabulary {
	v := &vocabulary{roles: map[string]role{}, phrases: map[[2]string]bool{}}
	var section string
	for line := range strings.Lines(wordList) {
		switch line = strings.TrimSpace(line); {
		case strings.HasPrefix(line, "#"):
		case strings.HasPrefix(line, "["):
			section = strings.Trim(line, "[]")
		case section == "phrases":
			for phrase := range strings.SplitSeq(line, ",") {
				if words := strings.Fields(phrase); len(words) == 2 {
					v.phrases[[2]string(words)] = true
				}
			}
		default:
			for word := range strings.FieldsSeq(line) {
				v.add(word, sections[section])
			}
		}
	}
	return v
})

// add takes a word with all the forms that the usual rules give it. That some are misspelled does no harm.
func (v *vocabulary) add(word string, r role) {
	v.roles[word] |= r
	for i := 1; i < len(word); i++ {
		if isLower(word[i-1]) && isLower(word[i]) {
			v.letterPairs[word[i-1]-'a'][word[i]-'a'] = true
		}
	}
	last := word[len(word)-1:]
	stems := []string{strings.TrimSuffix(word, "e"), word + last, strings.TrimSuffix(word, "y") + "i"}
	withS := []string{word + "s", word + "es", stems[2] + "es"}
	for i := range stems {
		switch r {
		case verb:
			v.roles[stems[i]+"ing"] |= doing
			v.roles[stems[i]+"ed"] |= done
			v.roles[withS[i]] |= does
		case noun, matter, holder, credential:
			v.roles[withS[i]] |= r
		}
	}
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// isKnownWord reports whether a word is one that errors have.
func isKnownWord(word string) bool { return english().roles[strings.ToLower(word)] != 0 }
