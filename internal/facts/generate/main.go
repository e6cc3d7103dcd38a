// Command generate writes ../generated from the schemas in sources.txt. It needs npm and micromamba,
// and pulumi for the sample.
//
//	go run -C internal/facts/generate . [-cache DIR] [-pairs]
//	go run -C internal/facts/generate . -sample PATH-OF-THE-DYNAMIC-BRIDGE
package main

import (
	_ "embed"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed sources.txt
var sourcesText string

const openTofu = "opentofu=1.11.5"

// source is a line of sources.txt.
type source struct {
	name, version string
	// terraform is the provider's name there, and pinned its package on conda-forge, or "".
	terraform, pinned string
	bridged, heldOut  bool
}

func sources() (all []source) {
	for line := range strings.Lines(sourcesText) {
		columns := strings.Fields(line)
		if len(columns) == 0 || columns[0] == "#" {
			continue
		}
		s := source{bridged: columns[2] != "native", heldOut: columns[2] == "held-out"}
		s.name, s.version, _ = strings.Cut(columns[0], "@")
		s.terraform = s.name
		if name, _, found := strings.Cut(columns[1], "="); found {
			s.terraform, s.pinned = name, "terraform-provider-"+columns[1]
		}
		all = append(all, s)
	}
	return all
}

func main() {
	log.SetFlags(0)
	cache := flag.String("cache", filepath.Join(must(os.UserCacheDir()), "hist-facts"), "keep downloads in this `folder`")
	pairs := flag.Bool("pairs", false, "print the Terraform name that each type was paired with")
	bridge := flag.String("sample", "", "write the tests' sample instead, with this `binary` of Pulumi's dynamic Terraform bridge")
	flag.Parse()

	*cache = must(filepath.Abs(*cache))
	check(os.MkdirAll(*cache, 0o755))
	installTerraform(*cache)
	if *bridge != "" {
		writeSample("../testdata/sample.tsv", *cache, *bridge)
		return
	}
	terraform := terraformSchemas(*cache)
	for _, s := range sources() {
		if s.heldOut {
			continue
		}
		types := merge(s, readSDK(s.download(*cache)), terraform[s.terraform])
		size := writeArchive("../generated/"+s.name+".zip", types)
		log.Printf("%-14s %5d types %7d bytes", s.name, len(types), size)
		for _, t := range types {
			if *pairs {
				fmt.Println(strings.Join(t.names, " "))
			}
		}
	}
}

// download returns the path of the source's npm package.
func (s source) download(cache string) string {
	path := filepath.Join(cache, "pulumi-"+s.name+"-"+s.version+".tgz")
	if _, err := os.Stat(path); err != nil {
		run(cache, "npm", "pack", "--silent", "@pulumi/"+s.name+"@"+s.version)
	}
	return path
}

func run(dir, program string, args ...string) []byte {
	command := exec.Command(program, args...)
	command.Dir, command.Stderr = dir, os.Stderr
	command.Env = append(os.Environ(), "PULUMI_SKIP_UPDATE_CHECK=true", "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true")
	output, err := command.Output()
	if err != nil {
		log.Fatalf("%s %s: %v", program, strings.Join(args, " "), err)
	}
	return output
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
