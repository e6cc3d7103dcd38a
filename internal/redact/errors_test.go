package redact

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestKnownParts(t *testing.T) {
	public := new(Public)
	public.AddName("orders")
	public.AddName("password")
	public.AddValue("eu-west-1")
	public.AddValue("postgres")
	public.AddKey("engineVersion")
	public.AddType("aws:glue/crawler:Crawler")
	check(t, func(text string) string { return KnownParts(text, public) },
		"AccessDenied: the key «sunshine» is not authorized to perform s3:PutObject",
		`creating Glue Crawler (orders): operation error Glue: CreateCrawler, StatusCode: 400, RequestID: «4f2a-91c0»`,
		"api error OddlyNamedLimitExceeded: engine_version «9.9» is not available in eu-west-1",
		`googleapi: Error 403: Permission 'storage.buckets.create' denied, forbidden`,
		`Code="ResourceGroupNotFound" Message="Resource group '«sunshine»' could not be found."`,
		`{"code":"PERMISSION_DENIED","message":"«sunshine»"}`,
		"TypeError: Cannot read properties of undefined\n    at «main» (index.ts:3:1)",
		"[CrashLoopBackOff] Back-off restarting failed container", "conflict with «sunshine»: .spec.replicas",
		`authentication failed for user "«postgres»"`, `wrong password "«password»"`, "wrong password «123»",
		"refused: «NotThePassword»", "refused: «SunshineNotFound»", "refused: «my secret password»", "«a(the)=to,9»", `refused: «((("""»`,
		"refused: «arn:aws:iam::123456789012:role/ci»", "«aCCess» denied",
	)
	// Where a sentence has room for a value, even a word that errors have does not stay.
	for word, roles := range english().roles {
		if roles&^(noun|holder|credential|verb|adjective) != 0 {
			continue
		}
		for _, sentence := range []string{"login with %s was refused", `invalid value "%s"`, "wrong password %s", "the token %s is not valid", "refused: %s"} {
			got := KnownParts(fmt.Sprintf(sentence, word), nil)
			if inPhrase := english().phrases[[2]string{"password", word}]; !inPhrase && got != KnownParts(fmt.Sprintf(sentence, "sunshine"), nil) {
				t.Errorf("%q stays in %q", word, got)
			}
		}
	}
}

func TestSecrets(t *testing.T) {
	public := new(Public)
	public.AddName("orders")
	var s Secrets
	for _, secret := range []string{"postgres://app:sunshine@orders/x", "42", "a&b c\"d", "secret", "first-line\nQUJDREVG"} {
		s.AddWithParts(secret, public)
	}
	s.AddKey("tenant-zebra", public)
	s.AddKey("connectionString", public)
	check(t, func(text string) string { return strings.ReplaceAll(s.Mask(text), Secret, Mask) },
		"password «sunshine» for orders", "pin «42» of 420", `«A&B C"D»`, `"«a\u0026b c\"d»"`, "«a%26b+c%22d»", "«a%2526b%20c%2522d»",
		"Basic «dXNlcjphJmIgYyJk»", "line «QUJDREVG»", "«tenant-zebra».connectionString", "a «[secret]» b",
	)
}

func TestFits(t *testing.T) {
	const text = "creating db: the key abc is not authorized"
	for masked, want := range map[string]bool{
		"the key [masked] is not authorized": true, "error: " + text: true, "[masked] db: the key [secret] is": true,
		"the key [masked] has expired": false, "[masked]": false, "[masked] is [masked]": false,
	} {
		if Fits(masked, text) != want {
			t.Errorf("Fits(%q) is %t", masked, !want)
		}
	}
}

func TestRandom(t *testing.T) {
	public := new(Public)
	public.AddName("E2QWRUHAPOMQZL")
	public.AddName("1d1f86ec-264d-4f8a-8846-1905be89a861")
	check(t, func(text string) string { return Random(text, public) },
		"«f8Kd7Lm2PwQ1x»", "use «wJalrXUtnFEMI/K7MDENG/bPxRfiCYz9Qw» now", "https://example.com/hooks/«9f2c1ab8e7d6c5b4a3f2e1d0»/events",
		"«0b6f2c4e-9a1d-4e7b-8c3f-5d2a7e9b1c04»", "«x#7Tq!2m(Vz$8k_R»",
		"arn:aws:cloudfront::123456789012:distribution/E2QWRUHAPOMQZL", "ipset/1d1f86ec-264d-4f8a-8846-1905be89a861",
		"ami-0abcdef1234567890", "assets-bucket-4f2a91c", "ghcr.io/acme/api:9f2c1ab9f2c1ab9f2c1ab9f2c1ab9f2c1ab9f2c1",
		"nginx@sha256:9f2c1ab8e7d6c5b4a3f2e1d09f2c1ab8", "2026-12-26T12:06:00.123Z", "10.120.0.0/16", "db.r6g.2xlarge", "AmazonEKSWorkerNodePolicy",
		"ELBSecurityPolicy-TLS13-1-2-2021-06", "kubernetes.io/ingress.class", "Standard_D4s_v3", "v1.29.3-eks-adc7111",
	)
	// The share that a guess by looks must find, of 1,000 keys of each kind.
	random := rand.New(rand.NewPCG(1, 2))
	const digits, small, capitals = "0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	for _, kind := range []struct {
		alphabet      string
		length, least int
	}{
		{digits + small + capitals, 16, 980},
		{digits + small + capitals + "!@#$%&*()-_=+[]{}<>:?", 16, 990},
		{digits + small + capitals + "+/", 40, 1000},
		{digits + "abcdef", 32, 990},
		{digits + capitals, 20, 990},
		{small, 32, 950},
	} {
		found := 0
		for range 1000 {
			key := make([]byte, kind.length)
			for i := range key {
				key[i] = kind.alphabet[random.IntN(len(kind.alphabet))]
			}
			if strings.Contains(Random(string(key), nil), Mask) {
				found++
			}
		}
		if t.Logf("%d of %q: %d", kind.length, kind.alphabet, found); found < kind.least {
			t.Errorf("fewer than %d", kind.least)
		}
	}
}

func TestLogins(t *testing.T) {
	check(t, Text,
		"scott/«tiger»@orcl", "user/«password»@host", "jdbc:oracle:thin:app/«p@ss/w»@//db.example.com:1521/x", "sqlplus app/«\"a;b\"»@db as sysdba",
		"dsn=app:«abc»@db:5432/shop", "«eyJhdXRocyI6eyJnaGNyLmlvIjp7ImF1dGgiOiJZVHBpIn19fQ==»", `{'auth' : '«dXNlcjpwYXNzd29yZA»'}`,
		"ParameterKey=DBPassword,ParameterValue=«abc» ParameterKey=Size,ParameterValue=1", "x: &a 1\n- parameterKey: DBPassword\n  parameterValue: «abc»",
		"actions/checkout@v4", "library/nginx@sha256:9f2c", "library/nginx@sha256:9f2c…", "nginx:1.27@sha256:9f2c", "@pulumi/aws@6.70.0", "github.com/acme/infra@main", "user:alice@example.com",
		"arn:aws:iam::123456789012:user/alice@example.com", "projects/p/serviceAccounts/ci@p.iam.gserviceaccount.com", "app/$PASSWORD@db",
		`authorization: "AWS_IAM" → "NONE"`, "authorization: AWS_IAM → NONE", `authorization: (none) → "NONE"`, "authorization: «QWERTYUIOPASDFGHJKL»",
	)
}

// These are errors of the recorded histories. Each must show its cause even if nothing is known of its stack.
func TestKnownPartsKeepTheCause(t *testing.T) {
	for message, cause := range map[string]string{
		"compute environment is INVALID: instance type c3 is not available in us-east-2":                                "is INVALID: instance type [masked] is not available",
		"EntityAlreadyExists: A policy called reader-policy already exists. Duplicate names are not allowed.":           "EntityAlreadyExists: A policy called [masked] already exists",
		"api error InvalidParameterCombination: Cannot upgrade aurora-postgresql from 17.7 to 17.4":                     "InvalidParameterCombination: Cannot upgrade",
		"NotUpdatableException: Invalid patch update: createOnlyProperties [/properties/NetworkMode] cannot be updated": "NotUpdatableException: Invalid patch update",
		"creating the queue: timed out":                               "",
		"1 error occurred:\n\t* the group needs at least two subnets": "",
		"WAFOptimisticLockException: AWS WAF couldn’t save your changes because someone changed the resource after you started to edit it.": "",
		"CreateRule, https response error StatusCode: 400, PriorityInUse: The specified priority is in use.":                                "400, PriorityInUse: The specified priority is in use.",
		"InvalidParameterException: The user pool cannot be deleted because deletion protection is activated.":                              "",
		"ClientException: Error executing request, Exception : Instance type can only be one of [c4, c5, optimal]":                          "Instance type can only be one of",
		`Apply failed with 1 conflict: conflict with "kubectl" with subresource "scale" using apps/v1: .spec.replicas`:                      `Apply failed with 1 conflict: conflict with "kubectl"`,
		`PersistentVolumeClaim "pages" is invalid: spec: Forbidden: spec is immutable after creation`:                                       "is invalid: spec: Forbidden: spec is immutable after creation",
		`pq: extension "postgis" is not available`:                                     `"[masked]" is not available`,
		"InvalidParameter: Invalid parameter: Email address finance.example.com":       "Invalid parameter: Email address",
		"unable to replace resource \"db\"\nas it is currently marked for protection.": "as it is currently marked for protection",
	} {
		if got := KnownParts(message, nil); !strings.Contains(got, cmp.Or(cause, message)) {
			t.Errorf("%q\nbecame %q", message, got)
		}
	}
}

func TestIDsAreNoLogins(t *testing.T) {
	check(t, Text,
		"ref=='acme/infra/.github/workflows/deploy.yml@refs/heads/main'", "acme/infra@refs/tags/v1", "acme/infra@release-1",
		"us-east-1_AbC123/alice@acme.com", "us-east-1_AbC123/alice@mail.acme.example", "developers/bob@acme.com", "id developers/bob@acme.co.uk.",
		"developers/bob@acme.com/member", "shop/ci@shop.iam.gserviceaccount.com", "images/x@2x.png", "host/x@REALM", "kafka/b1.corp@CORP.EXAMPLE.COM",

		"scott/«tiger»@ORCL", "scott/«tiger»@orcl.world", "scott/«tiger»@db.example.com", "scott/«tiger»@oracle.db", "scott/«tiger»@10.0.0.1",
		"app/«pw»@db.example.com:1521/svc", "app/«pw»@acme.com:1521", "my-app/«pw»@db.example.com:1521/svc", "app/«p#w!»@acme.com",
		"app/«pw»@db/svc", "my-app/«pw»@db.example.com/svc", "sqlplus app/«pw»@acme.com", "jdbc:oracle:thin:app/«pw»@acme.com/svc", "app:«pw»@acme.com/shop",
	)
}
