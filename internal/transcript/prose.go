package transcript

import (
	"iter"
	"strings"
	"sync"
)

// A wording is the text around the URNs of one error message. Spaces and line breaks do not
// count when it is matched, so a message may be wrapped anywhere.
type wording struct {
	kind    FaultKind
	between string // the resource's URN and the target's
	after   string // the target's URN
}

// referenceWordings holds the texts of both of Pulumi's checkers, old and new. The first that
// fits is taken, so those that ask for more come first.
var referenceWordings = []wording{
	{FaultProvider, "refers to unknown provider", ""},
	{FaultParent, "'s parent", "comes after it"},
	{FaultParent, "refers to missing parent", ""},
	{FaultDependency, "'s dependency", "comes after it"},
	{FaultDependency, "'s dependency", "refers to missing resource"},
	{FaultDependency, "dependency", "refers to missing resource"},
	{FaultDependency, "refers to missing dependency", ""},
	{FaultPropertyDependency, "'s property dependency", "comes after it"},
	{FaultPropertyDependency, "'s property dependency", "refers to missing resource"},
	{FaultPropertyDependency, "refers to missing property dependency", ""},
	{FaultDeletedWith, "is specified as being deleted with", ", which comes after it"},
	{FaultDeletedWith, "is specified as being deleted with", ", which is missing"},
	{FaultReplaceWith, "is specified as being replaced with", ", which comes after it"},
	{FaultReplaceWith, "is specified as being replaced with", ", which is missing"},
}

// singleWordings are the texts that follow the one URN of a message.
var singleWordings = []struct {
	after   string
	fault   FaultKind
	problem ProblemKind
}{
	{after: "(not marked for deletion)", fault: FaultDuplicate},
	{after: "' missing required 'type' field", fault: FaultMissingType},
	{after: "' has 'custom", fault: FaultComponentID},
	{after: "is not referenceable", fault: FaultProviderURN},
	{after: "'; try giving it a unique name", problem: DuplicateName},
	{after: `" cannot be deleted because it is protected`, problem: Protected},
	{after: `" as it is currently marked for protection`, problem: Protected},
}

const (
	fromProperty = "(from property"
	interrupted  = ", interrupted while"
	badReference = "provider reference for resource"
)

// findings are the distinct facts that error messages gave.
type findings struct {
	faults   set[Fault]
	pending  set[Pending]
	problems set[refusal]
}

// refusal is the part of a Problem that prose gives.
type refusal struct {
	kind               ProblemKind
	urn, stack, output string
	holder, since      string
}

// mendPrefix undoes a line break within "urn:pulumi:" itself, and puts back what was left out of it.
var mendPrefix = sync.OnceValue(func() *strings.Replacer {
	var pairs []string
	for _, omission := range omissions {
		pairs = append(pairs, "urn:"+omission, urnPrefix+omission, " "+omission+"::", " "+urnPrefix+omission+"::")
	}
	for i := 1; i < len(urnPrefix); i++ {
		pairs = append(pairs, urnPrefix[:i]+"\n"+urnPrefix[i:], urnPrefix)
	}
	return strings.NewReplacer(pairs...)
})

// readProse finds the known error messages in text whose lines are trimmed.
func (p *parser) readProse(text string) {
	var f findings
	var mended strings.Builder
	mended.Grow(len(text))
	_, _ = mendPrefix().WriteString(&mended, text) // a Builder never fails
	text = mended.String()
	// Each piece is a URN without its prefix, and then all text up to the next URN.
	pieces := strings.Split(text, urnPrefix)
	end := len(pieces[0])
	for i := 1; i < len(pieces); i++ {
		piece, next := pieces[i], ""
		if i+1 < len(pieces) {
			next = pieces[i+1]
		}
		end += len(urnPrefix) + len(piece)
		urn := f.readMessage(text[:end], piece, next)
		if urn == "" {
			urn = piece[:min(len(piece), maxURNLength)]
		}
		p.hint(stackOfURN(urn))
	}
	f.readOtherErrors(text)

	p.result.Faults = f.faults.items
	if len(f.faults.items) > 0 {
		for phrase := range occurrences(text, "refusing") {
			_, refused := cutPhrase(phrase, "refusing to use it")
			p.result.FaultOnRead = p.result.FaultOnRead || refused
		}
	}
	p.result.Pending = f.pending.items
	for _, r := range f.problems.items {
		problem := Problem{Kind: r.kind, URN: r.urn, Stack: r.stack, Output: r.output, Holder: r.holder, Since: r.since}
		p.result.Problems = append(p.result.Problems, problem)
	}
}

// readMessage reads the message whose first URN starts piece, and returns that URN. The text
// ends with piece, and next is the piece after it.
func (f *findings) readMessage(text, piece, next string) string {
	before := text[:len(text)-len(piece)-len(urnPrefix)]
	for end := range urnEnds(piece) {
		rest := piece[end:]
		for _, w := range referenceWordings {
			if tail, ok := cutPhrase(rest, w.between); ok && strings.TrimSpace(tail) == "" {
				if target := readTarget(w, text, next); target != "" {
					fault := Fault{Kind: w.kind, URN: joinURN(piece[:end]), Target: target}
					f.faults.add(fault)
					return fault.URN
				}
			}
		}
		for _, w := range singleWordings {
			if _, ok := cutPhrase(rest, w.after); ok {
				urn := joinURN(piece[:end])
				if w.fault != "" {
					f.faults.add(Fault{Kind: w.fault, URN: urn})
				} else {
					f.problems.add(refusal{kind: w.problem, urn: urn})
				}
				return urn
			}
		}
		if tail, ok := cutPhrase(rest, interrupted); ok {
			for _, operation := range []string{"creating", "updating", "deleting", "reading", "importing"} {
				if _, ok := cutPhrase(tail, operation); ok {
					urn := joinURN(piece[:end])
					f.pending.add(Pending{URN: urn, Operation: operation})
					return urn
				}
			}
		}
		if (strings.HasPrefix(rest, ": ") || strings.HasPrefix(rest, ":\n")) && endsWithPhrase(before, badReference) {
			urn := joinURN(piece[:end])
			f.faults.add(Fault{Kind: FaultProviderReference, URN: urn})
			return urn
		}
	}
	return ""
}

// readTarget reads the second URN of a message, which starts piece.
func readTarget(w wording, before, piece string) string {
	switch {
	case w.kind == FaultProvider:
		return providerReference(before, piece)
	case w.after == "":
		return lastURN(before, piece)
	}
	for end := range urnEnds(piece) {
		rest := piece[end:]
		if tail, ok := cutPhrase(rest, fromProperty); ok {
			_, rest, _ = strings.Cut(tail[:min(len(tail), maxURNLength)], ")")
		}
		if _, ok := cutPhrase(rest, w.after); ok {
			return joinURN(piece[:end])
		}
	}
	return ""
}

// cutPhrase cuts phrase from the start of text, whatever the spacing of either.
func cutPhrase(text, phrase string) (string, bool) {
	for i := range len(phrase) {
		if phrase[i] == ' ' {
			continue
		}
		for gap := 0; text != "" && (text[0] == ' ' || text[0] == '\n') && gap < 4; gap++ {
			text = text[1:]
		}
		if text == "" || text[0] != phrase[i] {
			return "", false
		}
		text = text[1:]
	}
	return text, true
}

func endsWithPhrase(text, phrase string) bool {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	return strings.HasSuffix(squeeze(text[max(0, len(text)-2*len(phrase)):]), squeeze(phrase))
}

var (
	missingOutput = lazy(`^output\s+['"]([^'"\n]+)['"]\s+does\s+not\s+exist\s+on\s+stack\s+['"]([\w./-]+)['"]`)
	missingStack  = lazy(`^(?:unknown stack|no stack named)\s+['"]([\w./-]+)['"]`)
	// firstExtension always matches, since a paste may end before the list of keys.
	firstExtension = lazy(`^(?::\s*\[\s*(\w*))?`)
)

// readOtherErrors finds the messages that hold no URN.
func (f *findings) readOtherErrors(text string) {
	for phrase := range occurrences(text, "output ") {
		if m := missingOutput().FindStringSubmatch(phrase); m != nil {
			f.problems.add(refusal{kind: MissingOutput, output: m[1], stack: m[2]})
		}
	}
	for phrase := range occurrences(text, "unknown stack", "no stack named") {
		if m := missingStack().FindStringSubmatch(phrase); m != nil {
			f.problems.add(refusal{kind: MissingStack, stack: m[1]})
		}
	}
	if containsAny(text, lockWordings...) {
		locks := readLocks(text)
		for _, lock := range locks {
			f.problems.add(refusal{kind: StackLocked, holder: lock.Holder, since: lock.Since})
		}
		if len(locks) == 0 {
			f.problems.add(refusal{kind: StackLocked})
		}
	}
	if strings.Contains(text, "magic cookie mismatch") {
		f.faults.add(Fault{Kind: FaultMagic})
	}
	if strings.Contains(text, "missing required 'urn' field") {
		f.faults.add(Fault{Kind: FaultMissingURN})
	}
	if containsAny(text, "missing required 'uuid' field", "duplicate snippet uuid") {
		f.faults.add(Fault{Kind: FaultSnippet})
	}
	for phrase := range occurrences(text, "snapshot") {
		if keys, ok := cutPhrase(phrase, "snapshot references unknown extensions"); ok {
			f.faults.add(Fault{Kind: FaultExtension, Target: firstExtension().FindStringSubmatch(keys)[1]})
		}
	}
}

// occurrences yields a short stretch of text from each place where one of the words starts.
func occurrences(text string, words ...string) iter.Seq[string] {
	const stretch = 512
	return func(yield func(string) bool) {
		for _, word := range words {
			for rest := text; ; rest = rest[len(word):] {
				at := strings.Index(rest, word)
				if at < 0 {
					break
				}
				if rest = rest[at:]; !yield(rest[:min(len(rest), stretch)]) {
					return
				}
			}
		}
	}
}
