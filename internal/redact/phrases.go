package redact

import (
	"slices"
	"strings"
)

// Without the key, any word of an error may be a secret. So a word stays only if it is known and
// stands where the sentence calls for such a word: "the bucket" stays, and "with bucket" does not.

// things are what an article or an adjective can lead.
const things = noun | matter | holder | product

// neighbours are the roles that may follow each other across a space. Both words then stay.
var neighbours = []struct{ first, second role }{
	{article, things | done | doing},                 // the bucket, the specified
	{adjective | done | fault, things | fault},       // invalid parameter
	{adjective | fault | doing, credential},          // wrong password
	{fault, done},                                    // error occurred
	{done, article | adverb},                         // changed the
	{credential, fault},                              // password expired
	{be | adverb, done | doing | adjective | adverb}, // is activated, not available
	{modal | adverb, verb | adverb},                  // cannot connect
	{verb | doing | does, things | article},          // creating bucket
	{doing | done | does, link | modal | name},       // managed by, failed to
	{fault | link, doing},                            // error creating, while waiting
	{link | modal, matter},                           // for deletion
	{matter, be | modal | link},                      // deletion is
	{things, fault | done | does},                    // quota exceeded
	{noun | matter | product, things},                // security group
	{noun | matter | product | action, name},         // Bucket "logs"
	{count, things | fault},                          // 2 subnets
	{status, count | httpStatus},                     // exit code 1
	{httpStatus, fault | adjective | adverb},         // 404 Not Found
}

var (
	// token ends at white space, and at the punctuation that sentences and JSON put around values.
	token = pattern(`\[(?:masked|secret)\]|(?:[^\s"'` + "`" + `\\,;=()\[\]{}<>]|\b'[st]\b)+`)
	// hiddenRun is what stands between hidden words, once a zero byte has taken the place of each.
	hiddenRun = pattern(`\x00(?:(?:[^\s\pL\pN]*|[,;.:]? +)\x00)+`)
	// longPunctuation is more than a sentence needs, and so may be a part of a secret.
	longPunctuation = pattern(`[^\s\pL\pN\x00]{4,}\x00|\x00[^\s\pL\pN\x00]{5,}|(?m)(?:^|[ \t])[^\s\pL\pN\x00]{4,}(?:[ \t]|$)`)
)

// word is a token of an error.
type word struct {
	// lead is all between the last word and this one.
	lead, text, lower string
	roles             role
	stays             bool
}

// KnownParts masks all of an error but the phrases and codes that errors commonly have, and what is public.
func KnownParts(text string, public *Public) string {
	words, tail := readWords(strings.ReplaceAll(text, "\x00", " "), public)
	for i := range words {
		w := &words[i]
		next := word{lead: tail}
		if i+1 < len(words) {
			next = words[i+1]
		}
		w.stays = w.stays || w.standsAlone(i == 0, next)
		if i+1 < len(words) && w.leads(next) {
			w.stays, words[i+1].stays = true, true
		}
	}
	keepGlue(words)

	var out strings.Builder
	for _, w := range words {
		out.WriteString(w.lead)
		if w.stays && w.text != Mask {
			out.WriteString(w.text)
		} else {
			out.WriteByte(0)
		}
	}
	masked := longPunctuation().ReplaceAllStringFunc(out.String()+tail, func(run string) string {
		return strings.Replace(run, strings.TrimSpace(run), "\x00", 1)
	})
	return strings.ReplaceAll(hiddenRun().ReplaceAllString(masked, "\x00"), "\x00", Mask)
}

// readWords also returns what follows the last word.
func readWords(text string, public *Public) (words []word, tail string) {
	end := 0
	for _, at := range token().FindAllStringIndex(text, -1) {
		bare := strings.TrimRight(text[at[0]:at[1]], ".:")
		if bare == "" || len(bare) <= 2 && strings.Trim(bare, "*-|") == "" { // a bullet or a dash
			continue
		}
		w := word{lead: text[end:at[0]], text: bare, lower: strings.ReplaceAll(strings.ToLower(bare), "’", "'")}
		end = at[0] + len(bare)
		if isPlainCase(bare) {
			w.roles = public.rolesOf(w.lower)
		}
		last := len(words) - 1
		afterCode := last >= 0 && (words[last].lower == "code" || last > 0 && words[last-1].lower+words[last].lower == "apierror")
		if w.roles == 0 {
			w.roles = public.rolesByShape(bare, afterCode)
		}
		if bare == Mask || bare == Secret || public.has(bare) && (w.roles == 0 || w.lead != " ") {
			w.roles |= name
		}
		words = append(words, w)
	}
	return words, text[end:]
}

// isPlainCase is false for a spelling such as aCCess, which no sentence has.
func isPlainCase(text string) bool {
	rest := text[1:]
	return rest == strings.ToLower(rest) || rest == strings.ToUpper(rest) && isUpper(text[0]) ||
		english().roles[strings.ToLower(text)]&(label|product|fault) != 0 || strings.Contains(text, "-")
}

// standsAlone reports whether a word needs no neighbour to stay.
func (w *word) standsAlone(isFirst bool, next word) bool {
	if w.roles&(name|fault) != 0 || w.roles&label != 0 && strings.ContainsAny(next.lead, ":=") && w.lead != " " {
		return true
	}
	startsSentence := isFirst || strings.ContainsAny(w.lead, ".,:*]\n") && endsInSpace(w.lead)
	switch {
	case !startsSentence:
		return false
	case strings.HasPrefix(next.lead, " "):
		return w.roles&(doing|holder|credential) != 0 || w.roles&things != 0 && next.roles&(be|modal|adverb) != 0
	}
	return w.roles&label != 0 && strings.ContainsAny(next.lead, ":=")
}

// leads reports whether a word and the next make a phrase.
func (w *word) leads(next word) bool {
	switch strings.Trim(next.lead, `"'\(`) {
	case ": ", "=", ":":
		return w.roles&status != 0 && next.roles&(count|httpStatus) != 0 || w.roles&things != 0 && next.roles&action != 0
	case " ":
		if next.lead != " " && next.roles&name == 0 { // a word in quotes is a value
			return false
		}
	default:
		return false
	}
	return english().phrases[[2]string{w.lower, next.lower}] ||
		w.lower == "the" && next.roles&credential != 0 ||
		slices.ContainsFunc(neighbours, func(n struct{ first, second role }) bool { return w.roles&n.first != 0 && next.roles&n.second != 0 })
}

// keepGlue keeps words such as "is" and "with" where they hang on a word that stays.
func keepGlue(words []word) {
	for i := 1; i < len(words); i++ {
		if w := &words[i]; w.roles&glue != 0 && words[i-1].stays && endsInSpace(w.lead) {
			w.stays = true
		}
	}
	for i := len(words) - 2; i >= 0; i-- {
		if w := &words[i]; w.roles&glue != 0 && words[i+1].stays && strings.HasPrefix(words[i+1].lead, " ") {
			w.stays = true
		}
	}
}

func endsInSpace(text string) bool { return strings.TrimRight(text, " \t\n") != text }

// Fits reports whether a masked error may have been made from a part of a text, or from one that
// has the text in it. Both must have single spaces between their words.
func Fits(masked, text string) bool {
	// shortest is the length from which a match is unlikely to be chance.
	const shortest = 11
	if len(text) >= shortest && strings.Contains(masked, text) {
		return true
	}
	matched := 0
	for part := range strings.SplitSeq(strings.ReplaceAll(masked, Secret, Mask), Mask) {
		_, rest, found := strings.Cut(text, part)
		if !found {
			return false
		}
		text, matched = rest, matched+len(part)
	}
	return matched >= shortest
}
