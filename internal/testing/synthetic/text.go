package synthetic

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// service is a resource of about 2.5 KB.
type service struct {
	name, urn, kind, id, roleID string
	// fixed and computed are members that never change: of inputs and outputs, and of outputs alone.
	fixed, computed string
	// extra holds further members of both, each with a comma before it.
	extra                   []byte
	subnets                 [3]string
	release, replicas, zone int
	born, modified          int // versions
	reads                   []*service
	secret, reversed, gone  bool
}

// source is the service whose id is an input.
func (s *service) source() *service { return s.reads[0] }

type provider struct {
	id                  string
	born, release, zone int
}

const (
	usualReplicas = 2
	cliVersion    = "v3.200.0"
)

var kinds = []string{"aws:ecs/service:Service", "aws:rds/instance:Instance", "aws:sqs/queue:Queue", "aws:lambda/function:Function"}

func (h *History) urn(kind, name string) string {
	return "urn:pulumi:prod::" + h.Project + "::" + kind + "::" + name
}

func (h *History) providerURN() string {
	return h.urn("pulumi:providers:aws", fmt.Sprintf("default_6_%d_0", h.provider.release))
}

func (h *History) providerRef() string { return h.providerURN() + "::" + h.provider.id }

func (h *History) newService(number int) *service {
	s := &service{
		name: fmt.Sprintf("app-%05d", number), kind: kinds[number%len(kinds)], id: h.token(20), roleID: "AROA" + h.token(16),
		release: 1, replicas: usualReplicas, born: 1, modified: 1, secret: number%10 == 9,
	}
	s.urn = h.urn(s.kind, s.name)
	for i := range s.subnets {
		s.subnets[i] = "subnet-" + h.token(17)
	}
	policy := fmt.Sprintf(`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":["sqs:SendMessage"],`+
		`"Resource":"arn:aws:sqs:eu-west-1:123456789012:%s-%s"}]}`, s.name, h.token(7))
	s.fixed = fmt.Sprintf(`"__defaults":["name"],"name":"%[1]s-%[2]s","policy":%[3]q,"roleId":%[4]q,`+
		`"healthCheck":{"__defaults":[],"path":"/healthz","interval":30,"matcher":"200-299"},`+
		`"ports":[{"name":"http","port":80,"public":true},{"name":"metrics","port":%[5]d,"public":false}],`+
		`"tags":{"app":%[1]q,"team":"team-%[6]d","stage":"prod"}`, s.name, h.token(7), policy, s.roleID, 9000+number%100, number%17)
	s.computed = fmt.Sprintf(`"arn":"arn:aws:app:eu-west-1:123456789012:%s"`, s.name)
	for i := range 12 {
		s.computed += fmt.Sprintf(`,"attribute%d":%q`, i, h.token(12))
	}
	return s
}

// document returns a member that holds a large JSON document in a string, or edits a few bytes of one.
func (h *History) document(member []byte) []byte {
	const field = `\"handler\":\"`
	if member != nil {
		at := h.random.IntN(len(member) - 1000)
		copy(member[at+bytes.Index(member[at:], []byte(field))+len(field):], h.token(24))
		return member
	}
	member = []byte(`,"specification":"{\"routes\":[`)
	for i := 0; len(member) < h.Size; i++ {
		member = fmt.Appendf(member, `{\"path\":\"/items/%d\",\"methods\":[\"GET\",\"PUT\"],%s%s\"},`, i, field, h.token(24))
	}
	return append(member[:len(member)-1], `]}"`...)
}

// text returns a member that holds a large string, with a separator after each few bytes, or edits one.
func (h *History) text(member []byte, separator string) []byte {
	const name, piece = `,"content":"`, 40
	if member != nil {
		pieces := (len(member) - len(name)) / (piece + len(separator))
		copy(member[len(name)+h.random.IntN(pieces)*(piece+len(separator)):], h.token(piece))
		return member
	}
	for member = []byte(name); len(member) < h.Size; {
		member = append(append(member, h.token(piece)...), separator...)
	}
	return append(member, '"')
}

// lists returns two members with long lists.
func (h *History) lists(order []int, action string) []byte {
	var addresses, rules []string
	for _, i := range order {
		address := fmt.Sprintf(`"10.%d.%d.0/24"`, i/256, i%256)
		addresses = append(addresses, address)
		rules = append(rules, fmt.Sprintf(`{"cidr":%s,"port":443,"action":%q}`, address, action))
	}
	return fmt.Appendf(nil, `,"addresses":[%s],"rules":[%s]`, strings.Join(addresses, ","), strings.Join(rules, ","))
}

func stamp(version int) string { return ended(version).Add(-time.Second).Format(time.RFC3339) }

func (h *History) appendProperties(out []byte, s *service) []byte {
	subnets := s.subnets
	if s.reversed {
		slices.Reverse(subnets[:])
	}
	out = append(append(out, s.fixed...), s.extra...)
	out = fmt.Appendf(out, `,"image":"registry.example.com/%s:r%d","replicas":%d,"zone":"zone-%d","subnets":["%s","%s","%s"]`,
		s.name, s.release, s.replicas, s.zone, subnets[0], subnets[1], subnets[2])
	if len(s.reads) > 0 {
		out = fmt.Appendf(out, `,"upstream":"%s"`, s.source().id)
	}
	if h.Twist == MassDrift && s.replicas != usualReplicas {
		out = append(out, `,"labels":{"costCentre":"platform"}`...)
	}
	for release := range h.provider.release {
		out = fmt.Appendf(out, `,"feature%d":"standard"`, release)
	}
	if s.secret {
		out = fmt.Appendf(out, `,"password":{"4dabf18193072939515e22adb298388d":"1b47061264138c4ac30d75fd1eb44270","ciphertext":"v1:%s:%s"}`,
			h.token(16), h.token(48))
	}
	return out
}

func (h *History) appendService(out []byte, s *service, root, provider string) []byte {
	out = fmt.Appendf(out, `,{"urn":"%s","custom":true,"id":"%s","type":"%s","inputs":{`, s.urn, s.id, s.kind)
	out = append(h.appendProperties(out, s), `},"outputs":{`...)
	out = append(append(h.appendProperties(out, s), ','), s.computed...)
	out = fmt.Appendf(out, `},"parent":"%s","provider":"%s"`, root, provider)
	if len(s.reads) > 0 {
		first, last := s.reads[0], s.reads[len(s.reads)-1]
		if h.random.IntN(50) == 0 {
			first, last = last, first
		}
		out = fmt.Appendf(out, `,"dependencies":["%s","%s"],"propertyDependencies":{"upstream":["%s"]}`, first.urn, last.urn, s.source().urn)
	}
	line := 10
	if h.Twist == ShiftingPositions {
		line += h.version + h.random.IntN(500)
	}
	return fmt.Appendf(out, `,"created":"%s","modified":"%s","sourcePosition":"project:///index.ts#%d,5"}`, stamp(s.born), stamp(s.modified), line)
}

// The text around a checkpoint's deployment, unless it is indented.
const (
	checkpointStart = `{"version":3,"checkpoint":{"latest":`
	checkpointEnd   = `}}`
)

func (h *History) rootURN() string { return h.urn("pulumi:pulumi:Stack", h.Project+"-prod") }

// appendStart appends a checkpoint as far as its first resource, the stack.
func (h *History) appendStart(out []byte) []byte {
	out = fmt.Appendf(out, checkpointStart+`{"manifest":{"time":%q,"magic":"%x","version":%q},"resources":[`,
		stamp(h.version), sha256.Sum256([]byte(cliVersion)), cliVersion)
	return fmt.Appendf(out, `{"urn":%q,"custom":false,"type":"pulumi:pulumi:Stack","created":%q}`, h.rootURN(), stamp(1))
}

// AppendCheckpoint appends the state after the last run.
func (h *History) AppendCheckpoint(out []byte) []byte {
	start, root := len(out), h.rootURN()
	out = h.appendStart(out)
	if !h.missing {
		config := fmt.Sprintf(`{"region":"region-%d","version":"6.%d.0"}`, h.provider.zone, h.provider.release)
		out = fmt.Appendf(out, `,{"urn":%q,"custom":true,"id":%q,"type":"pulumi:providers:aws","inputs":%s,"outputs":%[3]s,"created":%q}`,
			h.providerURN(), h.provider.id, config, stamp(h.provider.born))
	}
	provider := h.providerRef()
	for peers := range slices.Chunk(slices.Clone(h.services), tier) {
		if h.Twist != DeepCascade {
			h.random.Shuffle(len(peers), func(i, j int) { peers[i], peers[j] = peers[j], peers[i] })
		}
		for _, s := range peers {
			if !s.gone {
				out = h.appendService(out, s, root, provider)
			}
		}
	}
	out = append(out, "]}"+checkpointEnd...)
	if h.Twist == Indented {
		var indented bytes.Buffer
		_ = json.Indent(&indented, out[start:], "", "    ") // the text is valid
		out = append(out[:start], indented.Bytes()...)
	}
	return out
}

// Record returns the history file of the last run.
func (h *History) Record() []byte {
	if h.isRefresh() {
		return h.record("refresh")
	}
	return h.record("update")
}

func (h *History) record(kind string) []byte {
	counts, _ := json.Marshal(h.counts) // numbers always encode
	end := ended(h.version).Unix()
	return fmt.Appendf(nil, `{"kind":%q,"startTime":%d,"message":"Release %d","environment":{"git.head":%q,"git.dirty":"false","git.author":"Ana"},`+
		`"config":{"aws:region":"eu-west-1"},"version":0,"result":"succeeded","endTime":%d,"resourceChanges":%s}`,
		kind, end-120, h.version, h.token(40), end, counts)
}
