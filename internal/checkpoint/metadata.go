package checkpoint

import (
	"encoding/json"
	"strings"

	"github.com/stackhist/hist/internal/rawjson"
	"github.com/stackhist/hist/internal/redact"
)

// scrubMetadata removes what may be secret from the note that the engine leaves with a broken
// state: it holds the raw command line and Pulumi's environment variables.
func scrubMetadata(metadata []byte) []byte {
	return rewriteMembers(metadata, func(key string, note []byte) []byte {
		if key != "integrity_error" {
			return note
		}
		return rewriteMembers(note, func(key string, value []byte) []byte {
			switch key {
			case "command":
				return rewriteString(value, redact.Command)
			case "env_vars":
				return rewriteMembers(value, scrubVariable)
			}
			return value
		})
	})
}

func scrubVariable(name string, value []byte) []byte {
	return rewriteString(value, func(text string) string {
		switch {
		case text == "true", text == "false", strings.Contains(text, "[secret]"):
			return text
		case redact.Sensitive(name), name == "PULUMI_CONFIG":
			return redact.Mask
		}
		return redact.Text(text)
	})
}

func rewriteMembers(object []byte, rewrite func(key string, value []byte) []byte) []byte {
	if object[0] != '{' {
		return object
	}
	var rewritten rawjson.Object
	for key, value := range rawjson.Members(object) {
		rewritten.Add(string(key), rewrite(string(key), value))
	}
	return rewritten.Bytes()
}

func rewriteString(value []byte, rewrite func(string) string) []byte {
	if value[0] != '"' {
		return value
	}
	quoted, _ := json.Marshal(rewrite(rawjson.String(value))) // a string always encodes
	return quoted
}
