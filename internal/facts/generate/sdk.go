package main

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

// sdk is what the declarations of a Pulumi package for Node say. Pulumi generates them from the
// package's schema, and lays them all out alike, so they are read line by line.
type sdk struct {
	resources []*resource
	// objects are named as other declarations refer to them, such as "inputs.ec2.RouteTableRoute".
	objects map[string]declaration
}

type resource struct {
	token           string
	aliases         []string
	inputs, outputs declaration
	// secret and replacing are top-level properties.
	secret, replacing []string
}

// declaration is the members of an interface or a class.
type declaration map[string]member

type member struct {
	// typ is the member's type in TypeScript, and doc its comment, both on one line.
	typ, doc string
	optional bool
}

var (
	tokenLine   = regexp.MustCompile(`__pulumiType = '(.*)'`)
	opening     = regexp.MustCompile(`^(?:export )?(?:declare )?(namespace|interface|class) (\S+) .*\{$`)
	memberLine  = regexp.MustCompile(`^(?:readonly )?"?([\w$@.-]+)"?(\??): (.*)$`)
	quoted      = regexp.MustCompile(`"([^"]*)"`)
	objectTypes = regexp.MustCompile(`\b(?:inputs|outputs)\.[\w.]+`)
)

func readSDK(path string) *sdk {
	files := unpack(path)
	s := &sdk{objects: map[string]declaration{}}
	for _, side := range []string{"input", "output"} {
		for name, object := range declarations(files["package/types/"+side+".d.ts"]) {
			s.objects[side+"s."+name] = object
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		base, isCode := strings.CutSuffix(name, ".js")
		code := files[name]
		if !isCode || !strings.Contains(code, "extends pulumi.CustomResource") {
			continue
		}
		token := tokenLine.FindStringSubmatch(code)
		if token == nil {
			continue
		}
		r := &resource{
			token:     token[1],
			aliases:   listed(code, "const aliasOpts = "),
			secret:    listed(code, "additionalSecretOutputs: "),
			replacing: listed(code, "replaceOnChanges: "),
		}
		for name, object := range declarations(files[base+".d.ts"]) {
			if strings.HasPrefix(name, "class ") {
				r.outputs = object
			} else if strings.HasSuffix(name, "Args") {
				r.inputs = object
			}
		}
		s.resources = append(s.resources, r)
	}
	return s
}

func unpack(path string) map[string]string {
	file := must(os.Open(path))
	defer file.Close()
	files, archive := map[string]string{}, tar.NewReader(must(gzip.NewReader(file)))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		if check(err); !strings.HasSuffix(header.Name, ".map") {
			files[header.Name] = string(must(io.ReadAll(archive)))
		}
	}
}

// listed returns the quoted items on the rest of the line that has a lead.
func listed(code, lead string) (items []string) {
	_, rest, _ := strings.Cut(code, lead)
	line, _, _ := strings.Cut(rest, "\n")
	for _, match := range quoted.FindAllStringSubmatch(line, -1) {
		items = append(items, match[1])
	}
	return items
}

// declarations returns a file's interfaces by their qualified names, and its class as "class Name".
func declarations(text string) map[string]declaration {
	all := map[string]declaration{}
	var scopes []string
	var current declaration
	var doc, unfinished string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "/*") || strings.HasPrefix(line, "*") {
			if current != nil {
				doc += strings.TrimLeft(line, "/*")
			}
			continue
		}
		line, unfinished = unfinished+line, ""
		if opens := opening.FindStringSubmatch(line); opens != nil {
			if scopes = append(scopes, opens[2]); opens[1] == "class" {
				current = declaration{}
				all["class "+opens[2]] = current
			} else if opens[1] == "interface" {
				current = declaration{}
				all[strings.Join(scopes, ".")] = current
			}
		} else if line == "}" && len(scopes) > 0 {
			scopes, current = scopes[:len(scopes)-1], nil
		} else if strings.Count(line, "{") > strings.Count(line, "}") {
			unfinished = line
			continue
		} else if m := memberLine.FindStringSubmatch(line); m != nil && current != nil {
			current[m[1]] = member{typ: m[3], doc: doc, optional: m[2] == "?" || strings.HasSuffix(m[3], "| undefined>;")}
		}
		doc = ""
	}
	return all
}
