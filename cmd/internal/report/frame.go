package report

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"sync"
)

//go:embed assets
var assets embed.FS

// frame is a page's style and script, and the policy that allows those alone.
type frame struct {
	Policy string
	Style  template.CSS
	Script template.JS
}

// The files of a page are joined in this order, and its scripts share one scope.
func reportFrame() frame {
	return newFrame(joined("page.css", "picture.css"), joined(
		"dom.js", "header.js", "copy.js", "data.js", "address.js", "rows.js", "lanes.js", "legend.js", "picture.js", "panel.js", "main.js"))
}

func overviewFrame() frame {
	return newFrame(joined("page.css", "fleet.css"), joined("dom.js", "header.js"))
}

func newFrame(style, script []byte) frame {
	policy := fmt.Sprintf("default-src 'none'; style-src '%s'; script-src '%s'; img-src data:; "+
		"base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'", digest(style), digest(script))
	return frame{policy, template.CSS(style), template.JS(script)}
}

func joined(names ...string) []byte {
	var all []byte
	for _, name := range names {
		content, _ := assets.ReadFile("assets/" + name) // embedded, and every test of the page needs each
		all = append(all, content...)
	}
	// A browser drops the carriage returns of a Windows checkout before it checks the digest.
	return bytes.ReplaceAll(all, []byte("\r"), nil)
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

var layouts = sync.OnceValues(func() (*template.Template, error) { return template.ParseFS(assets, "assets/*.html") })

func fill[T page | overview](layout string, content T) ([]byte, error) {
	all, err := layouts()
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = all.ExecuteTemplate(&out, layout, content)
	return out.Bytes(), err
}
