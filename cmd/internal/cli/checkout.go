package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"os/exec"
	"regexp"
	"strings"
	"sync"

	"github.com/stackhist/hist/internal/ingest/workspace"
	"github.com/stackhist/hist/internal/state"
)

// checkout is the git checkout that a previewed program comes from. Without git, or outside a
// repository, it has no commits.
type checkout struct {
	ctx context.Context
	// folder is any within the checkout. It is empty for the working folder.
	folder  string
	answers map[string]gitAnswer
}

type gitAnswer struct {
	output string
	ok     bool
}

func newCheckout(ctx context.Context, folder string) *checkout {
	return &checkout{ctx, folder, map[string]gitAnswer{}}
}

func (c *checkout) git(args ...string) gitAnswer {
	key := strings.Join(args, " ")
	if _, known := c.answers[key]; !known {
		git := exec.CommandContext(c.ctx, "git", args...)
		// A partial clone would fetch each commit that it is asked about.
		git.Dir, git.Env = c.folder, append(git.Environ(), "GIT_NO_LAZY_FETCH=1")
		output, err := git.Output()
		c.answers[key] = gitAnswer{strings.TrimSpace(string(output)), err == nil}
	}
	return c.answers[key]
}

// isCommit keeps other text of a history from reaching git as an option or a branch.
var isCommit = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-f]{7,64}$`) })

func (c *checkout) Knows(commit string) bool {
	isRepository := c.git("rev-parse", "--is-shallow-repository").ok
	return isRepository && isCommit().MatchString(commit) && c.git("cat-file", "-e", commit+"^{commit}").ok
}

// Contains also counts a commit that was squashed or rebased into the checkout's history: an ancestor then
// has the same files, or each of its own commits has one with the same patch.
func (c *checkout) Contains(commit string) bool {
	if !c.Knows(commit) {
		return false
	}
	if c.git("merge-base", "--is-ancestor", commit, "HEAD").ok {
		return true
	}
	if c.git("diff", "--quiet", "HEAD..."+commit).ok { // it changes no file, so any commit is a copy of it
		return false
	}
	tree := c.git("rev-parse", commit+"^{tree}")
	if tree.ok && strings.Contains(c.git("log", "--format=%T", commit+"..HEAD").output, tree.output) {
		return true
	}
	patches := c.git("cherry", "HEAD", commit).output
	return patches != "" && !strings.Contains(patches, "+")
}

func (c *checkout) IsShallow() bool {
	return c.git("rev-parse", "--is-shallow-repository").output == "true"
}

func (c *checkout) Config(stack state.StackName) map[string]string {
	project := workspace.Find(cmp.Or(c.folder, "."))
	if project.Project.Value != stack.Project {
		return nil
	}
	config := map[string]string{}
	for key, value := range project.Config(stack.Stack) {
		var text string
		if json.Unmarshal(value, &text) == nil {
			config[key] = text
		}
	}
	return config
}
