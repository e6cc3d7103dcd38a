package redact

import (
	"strings"
	"testing"
)

// check takes cases in which «» enclose what must be masked.
func check(t *testing.T, redact func(string) string, cases ...string) {
	t.Helper()
	for _, marked := range cases {
		input := strings.NewReplacer("«", "", "»", "").Replace(marked)
		want := marked
		for strings.Contains(want, "«") {
			before, _, _ := strings.Cut(want, "«")
			_, after, _ := strings.Cut(want, "»")
			want = before + Mask + after
		}
		if got := redact(input); got != want {
			t.Errorf("%s\n got %s\nwant %s", input, got, want)
		}
		if got := redact(want); got != want {
			t.Errorf("masking %s again gives %s", want, got)
		}
	}
}

func TestTextMasksCredentials(t *testing.T) {
	check(t, Text,
		"a «-----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----» b",
		"«-----BEGIN PRIVATE KEY-----\nMIIE»",
		"«LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQo=»",
		"users:\n- name: a\n  user:\n    client-key-data: «QUJD»\n    token: «abc»\n",
		`user:\n    token: «abc»\n    x: y`,
		`{"user":{"token":"«a\"b»","name":"x"}}`,
		`"{\"password\":\"«a\\\"b»\",\"n\":1}"`,
		"postgres://app:«p@ss»@db:5432/x", "redis://:«pw»@cache", "amqp://u:«a/b»@mq/v",
		"root:«pw»@tcp(db:3306)/x",
		"AccountName=a;AccountKey=«QUJD+/==»;EndpointSuffix=core.windows.net",
		"Server=x;Uid=sa;Pwd=«abc»;", "host=x password=«abc» user=y", "export DB_PASSWORD='«a b»'",
		`password = "«abc»"`,
		"https://a.blob.core.windows.net/c?sv=2020&sig=«ab%2Fc»&se=1",
		"Authorization: «Basic QUJD»", "sent Bearer «abc123def456»",
		"«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln»",
		"«ghp_"+strings.Repeat("a", 36)+"»", "«pul-"+strings.Repeat("0f", 20)+"»",
		"«xoxb-"+"1234567890-abcdef»", "«AKIA"+strings.Repeat("A", 16)+"»",
		"CREATE USER a WITH PASSWORD '«a b»';", "CREATE USER 'a'@'%' IDENTIFIED BY '«abc»'", "machine h\n  login a\n  password «abc»\n",
		"the new password: «hunter22» works",
	)
}

func TestTextLeavesTheRestAlone(t *testing.T) {
	check(t, Text,
		"urn:pulumi:prod::shop::aws:secretsmanager/secret:Secret::db-password",
		"urn:pulumi:prod::shop::random:index/randomPassword:RandomPassword::password: 1error2 occurred",
		"arn:aws:secretsmanager:eu-west-1:123456789012:secret:db-AbCdEf",
		"9f2c1ab9f2c1ab9f2c1ab9f2c1ab9f2c1ab9f2c1", "04da6b54-80e4-46f7-96ec-b56ff0331ba9",
		"Rotate the password: it leaked", "secret: rotate the database key", "Use bearer authentication",
		"https://example.com:8443/users/a@b.c", "git@github.com:a/b.git", "ssh://git@host:22/a",
		"-----BEGIN CERTIFICATE-----\nMIIE\n-----END CERTIFICATE-----",
		`{"secretName":"tls","secret":{"a":1},"token":"","automountServiceAccountToken":true}`,
		"ALTER USER a PASSWORD '${PW}'", "sorted by 'name'", "machine h login a password $PW",
		"TOKEN=$(curl x)", "PWD=/home/a", "token: ${TOKEN}", "password=", "password:", `password="`,
	)
}

func TestSensitive(t *testing.T) {
	for want, keys := range map[bool]string{
		true: `password adminPassword adminPass DB_PASSWORD aws:secretKey privateKey privateKeyPem kubeconfig
			kubeconfig2 kubeConfigRaw kubeconfigJson token primaryAccessKey connectionString apiKey APIKey
			client-key-data clientSecret storageAccountKey tls.key .dockerconfigjson secretString shop:pw
			AWS_SECRET_ACCESS_KEY PGPASSWORD SECRET_KEY_BASE`,
		false: `secretName secretArn kmsKeyId keyName s3Key publicKey tokenTtl passwordLength httpTokens key
			bypass accessKeyId disablePasswordAuthentication manageMasterUserPassword additionalSecretOutputs
			bootDiskKmsKey certificate-authority-data data value PWD clientToken 123 secret:name
			pulumi.env.PULUMI_CONFIG_PASSPHRASE`,
	} {
		for key := range strings.FieldsSeq(keys) {
			if Sensitive(key) != want {
				t.Errorf("Sensitive(%q) is %t", key, !want)
			}
		}
	}
}

func TestURL(t *testing.T) {
	check(t, URL,
		"postgres://u:«pw»@h/db?table=t", "postgres://u:«p/a?s#s%zz@x»@h:5432/db", "postgres://u:«12?a=b»@h/db",
		"postgres://u:«a b»@h/db", "postgres://h:5432/db?user=a@b&password=«x@y»&sslmode=disable",
		"azblob://c/p?storage_account=a&sig=«abc»", "u:«pw»@h/db",
		"s3://b/p?endpoint=http://u:«pw»@h:9000&region=x",
		"s3://b/p?endpoint=localhost:9000&profile=a@b", "file://C:/a@b/state", "https://api.pulumi.com", "",
	)
}

func TestCommand(t *testing.T) {
	check(t, Command,
		"pulumi up --disable-integrity-checking --target urn:pulumi:a::b::c:d:E::f --yes --skip-preview --non-interactive",
		"pulumi refresh --yes", "/usr/bin/pulumi --cwd «/x» state delete urn:pulumi:a::b::c:d:E::f -y", "",
		"pulumi up --config «k=v» -c «k=v» -c«k=v» --config=«k=v w» -yc«k=v» --yes",
		"pulumi up -m «some words up urn:pulumi:x» --refresh=false --target=urn:pulumi:a::b::c:d:E::f",
		"pulumi up -m «--secret-word» --yes", "pulumi up -c «k=-----BEGIN KEY----- abc» -y",
		"pulumi import «aws:s3/bucket:Bucket b id»",
	)
}

func FuzzRedact(f *testing.F) {
	f.Add(`a://b:c@d?token=e "password":\"x`)
	f.Fuzz(func(t *testing.T, s string) {
		for _, redact := range []func(string) string{Text, URL} {
			if got := redact(s); got != s && !strings.Contains(got, Mask) {
				t.Errorf("%q became %q, with no mask to show for it", s, got)
			}
		}
		if got := Command("pulumi up " + s + " --yes -c k=planted-value"); strings.Contains(got, "planted-value") && !strings.Contains(s, "planted-value") {
			t.Errorf("a value survived in %q", got)
		}
	})
}

func BenchmarkText(b *testing.B) {
	for b.Loop() {
		Text("urn:pulumi:prod::shop::aws:ec2/instance:Instance::web")
	}
}
