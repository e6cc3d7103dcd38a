package cloudmock

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
)

const (
	notFound   = refusal(http.StatusNotFound)
	badRequest = refusal(http.StatusBadRequest)
)

func (s *Server) routes() {
	s.handle("/", func(*http.Request) response { return notFound })
	s.handle("GET /api/capabilities", func(*http.Request) response { return object{"capabilities": []object{}} })
	s.handle("GET /api/user", func(*http.Request) response { return object{"githubLogin": User, "organizations": []object{}} })
	s.handle("GET /api/user/organizations/default", func(*http.Request) response {
		if s.settings.DefaultOrg == "" {
			return notFound
		}
		return object{"GitHubLogin": s.settings.DefaultOrg}
	})
	s.handle("GET /api/user/stacks", s.listStacks)

	s.handleStack("GET", "", (*Stack).describe)
	s.handleStack("GET", "/updates", (*Stack).listUpdates)
	s.handleStack("GET", "/updates/{version}", (*Stack).oneUpdate)
	s.handleStack("GET", "/export", (*Stack).export)
	s.handleStack("GET", "/export/{version}", (*Stack).export)
	s.handleStack("GET", "/update/{id}/events", (*Stack).listEvents)
	s.handleStack("GET", "/updates/{version}/timeline", (*Stack).timeline)
	s.handleStack("GET", "/drift/runs", (*Stack).listDriftRuns)
	s.handleStack("GET", "/preview/{id}/events", (*Stack).listPreviewEvents)
	s.handleStack("POST", "/decrypt", (*Stack).decrypt)
	s.handleStack("POST", "/batch-decrypt", (*Stack).decryptBatch)
}

func (s *Server) handle(pattern string, respond func(*http.Request) response) {
	locked := func(r *http.Request) response {
		s.mu.Lock()
		defer s.mu.Unlock()
		return respond(r)
	}
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { locked(r).send(w) })
}

func (s *Server) handleStack(method, path string, respond func(*Stack, *http.Request) response) {
	s.handle(method+" /api/stacks/{org}/{project}/{stack}"+path, func(r *http.Request) response {
		stack := s.stacks[r.PathValue("org")+"/"+r.PathValue("project")+"/"+r.PathValue("stack")]
		if stack == nil {
			return notFound
		}
		return respond(stack, r)
	})
}

func number(r *http.Request, parameter string) int {
	n, _ := strconv.Atoi(r.URL.Query().Get(parameter))
	return max(n, 0)
}

// continuePage returns the page that a request's continuation token names, and the next token or nil.
func continuePage[T any](items []T, r *http.Request, limit int) ([]T, *string) {
	start := min(number(r, "continuationToken"), len(items))
	if end := start + cmp.Or(limit, 100); end < len(items) {
		return items[start:end], new(strconv.Itoa(end))
	}
	return append([]T{}, items[start:]...), nil
}

func (s *Server) listStacks(r *http.Request) response {
	var stacks []object
	for _, name := range slices.Sorted(maps.Keys(s.stacks)) {
		stacks = append(stacks, s.stacks[name].summary())
	}
	page, next := continuePage(stacks, r, s.settings.PageLimit)
	return object{"stacks": page, "continuationToken": next}
}

func (s *Stack) describe(*http.Request) response {
	answer, newest := s.summary(), len(s.updates)
	answer["version"], answer["tags"] = newest, object{}
	if s.previewing != "" {
		answer["currentOperation"] = object{"kind": s.previewing, "author": User}
	}
	if newest > 0 {
		answer["activeUpdate"] = UpdateID(newest)
		if u := s.updates[newest-1]; u.Result == "in-progress" || u.Result == "not-started" {
			answer["currentOperation"] = object{"kind": u.Kind, "author": User, "started": u.Start}
		}
	}
	return answer
}

func (s *Stack) listUpdates(r *http.Request) response {
	size, page := cmp.Or(number(r, "pageSize"), 10), number(r, "page")
	size = min(size, cmp.Or(s.server.settings.PageLimit, size))
	if page == 0 {
		size, page = len(s.updates), 1
	}
	shape, answer := s.info, object{}
	if r.URL.Query().Get("output-type") == "service" {
		shape, answer = s.record, object{"itemsPerPage": size, "total": len(s.updates)}
	}
	updates := []object{}
	for version := len(s.updates) - (page-1)*size; version > 0 && len(updates) < size; version-- {
		updates = append(updates, shape(version))
	}
	answer["updates"] = updates
	return answer
}

// version returns the version that a request's path names, or why it names none.
func (s *Stack) version(r *http.Request) (int, refusal) {
	version := len(s.updates)
	if text := r.PathValue("version"); text != "" && text != "latest" {
		var err error
		if version, err = strconv.Atoi(text); err != nil {
			return 0, badRequest
		}
	}
	if version < 1 || version > len(s.updates) {
		return 0, notFound
	}
	return version, 0
}

func (s *Stack) oneUpdate(r *http.Request) response {
	version, refused := s.version(r)
	if refused != 0 {
		return refused
	}
	return s.record(version)
}

func (s *Stack) timeline(r *http.Request) response {
	version, refused := s.version(r)
	if refused != 0 {
		return refused
	}
	answer := object{"update": s.record(version), "collatedUpdateEvents": []object{}, "previews": []object{}}
	if merged := s.updates[version-1].PullRequest; merged > 0 {
		answer["collatedPullRequest"] = object{"number": merged, "repoSlug": "acme/infra", "wasMerged": true}
	}
	return answer
}

func (s *Stack) export(r *http.Request) response {
	version, refused := s.version(r)
	switch {
	case len(s.updates) == 0 && r.PathValue("version") == "":
		return object{"version": 3, "deployment": nil}
	case refused != 0:
		return refused
	case s.updates[version-1].Export == nil:
		return notFound
	}
	return document(s.updates[version-1].Export)
}

func (s *Stack) listEvents(r *http.Request) response {
	for i, update := range s.updates {
		if UpdateID(i+1) == r.PathValue("id") {
			page, next := continuePage(update.Events, r, s.server.settings.PageLimit)
			return object{"events": page, "continuationToken": next}
		}
	}
	return notFound
}

func (s *Stack) decrypt(r *http.Request) response {
	var request struct{ Ciphertext string }
	if json.NewDecoder(r.Body).Decode(&request) != nil || s.secrets[request.Ciphertext] == nil {
		return badRequest
	}
	return object{"plaintext": s.secrets[request.Ciphertext]}
}

func (s *Stack) decryptBatch(r *http.Request) response {
	var request struct{ Ciphertexts []string }
	if json.NewDecoder(r.Body).Decode(&request) != nil {
		return badRequest
	}
	if len(request.Ciphertexts) > cmp.Or(s.server.settings.BatchLimit, 1000) {
		return refusal(http.StatusRequestEntityTooLarge)
	}
	plaintexts := map[string][]byte{}
	for _, ciphertext := range request.Ciphertexts {
		if plaintexts[ciphertext] = s.secrets[ciphertext]; plaintexts[ciphertext] == nil {
			return badRequest
		}
	}
	return object{"plaintexts": plaintexts}
}
