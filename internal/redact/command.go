package redact

import (
	"slices"
	"strings"
)

// subcommands are those of Pulumi that can write a state.
var subcommands = []string{
	"up", "update", "refresh", "destroy", "down", "dn", "import", "preview", "watch", "cancel", "stack", "state",
	"delete", "remove", "rm", "rename", "move", "repair", "edit", "protect", "unprotect", "taint", "untaint",
	"upgrade", "change-secrets-provider",
}

// Pulumi's one-letter flags that take no value.
const shortSwitches = "dfjqryeQ"

// freeTextFlags take words of the user's choosing.
var freeTextFlags = []string{"-c", "--config", "-m", "--message"}

// Command makes a recorded Pulumi command line safe to store. It keeps the program, subcommands,
// flag names and URNs, and masks every other value.
//
// Pulumi joins the arguments with spaces and no quotes, so a value's later words cannot be told
// from arguments. Whatever is not spelled like a flag is therefore taken to be part of a value.
func Command(line string) string {
	words := strings.Fields(line)
	if len(words) == 0 {
		return ""
	}
	kept := []string{Text(words[0])}
	flag := "" // the last flag seen
	masking := false
	mask := func() {
		if !masking {
			kept = append(kept, Mask)
		}
		masking = true
	}
	for i, word := range words[1:] {
		freeText := slices.Contains(freeTextFlags, flag)
		name, joint, value := splitFlag(word)
		switch {
		case name != "" && (!freeText || words[i] != flag):
			flag = name
			if !strings.HasPrefix(name, "--") {
				flag = "-" + name[len(name)-1:]
			}
			masking = value != "" && (slices.Contains(freeTextFlags, flag) || !isURN(value) && value != "true" && value != "false")
			if masking {
				value = Mask
			}
			kept = append(kept, name+joint+value)
		case !freeText && (isURN(word) || slices.Contains(subcommands, word) && !Sensitive(flag)):
			kept, masking = append(kept, word), false
		default:
			mask()
		}
	}
	return strings.Join(kept, " ")
}

// splitFlag splits --name=value and -xvalue. The name is empty if the word is not spelled like a flag.
func splitFlag(word string) (name, joint, value string) {
	if strings.HasPrefix(word, "--") {
		name, value, found := strings.Cut(word, "=")
		if len(name) < 4 || name[2] == '-' || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz-") != "" {
			return "", "", ""
		}
		if found {
			joint = "="
		}
		return name, joint, value
	}
	if len(word) < 2 || word[0] != '-' || !isLetter(word[1]) {
		return "", "", ""
	}
	end := 2
	for end < len(word) && strings.IndexByte(shortSwitches, word[end-1]) >= 0 && isLetter(word[end]) {
		end++
	}
	if value, found := strings.CutPrefix(word[end:], "="); found {
		return word[:end], "=", value
	}
	return word[:end], "", word[end:]
}

func isURN(word string) bool { return strings.HasPrefix(strings.TrimLeft(word, `"'`), "urn:pulumi:") }
