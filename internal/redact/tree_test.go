package redact

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"
)

func TestMember(t *testing.T) {
	for _, c := range []struct {
		object, key     string
		inherited, want bool
	}{
		{`{"password":"x"}`, "password", false, true},
		{`{"name":"DB_PASSWORD","value":"x"}`, "value", false, true},
		{`{"ParameterKey":"ApiToken","ParameterValue":"x"}`, "ParameterValue", false, true},
		{`{"name":"DB_HOST","value":"x"}`, "value", false, false},
		{`{"name":"DB_PASSWORD","value":"x"}`, "name", false, false},
		{`{"name":"DB","secureValue":"x"}`, "secureValue", false, true},
		{`{"auth":"dXNlcjpwYXNz"}`, "auth", false, true},
		{`{"parameterKey":"DBPassword","parameterValue":"x"}`, "parameterValue", false, true},
		{`{"setting_name":"smtp password","setting_value":"x"}`, "setting_value", false, true},
		{`{"k":"API_TOKEN","v":"x"}`, "v", false, true},
		{`{"header":"X-Api-Key","values":["x"]}`, "values", false, true},
		{`{"description":"how often to rotate the password","value":"x"}`, "value", false, false},
		{`{"name":"/app/release","insecureValue":"4.1.0"}`, "insecureValue", false, false},
		{`{"name":"/app/db-password","insecureValue":"x"}`, "insecureValue", false, true},
		{`{"authorization":"AWS_IAM"}`, "authorization", false, false},
		{`{"authorization":"Basic YTpi"}`, "authorization", false, true},
		{`{"auths":{}}`, "auths", false, true},
		{`{"Auth":"dXNlcjpwYXNzMQ"}`, "Auth", false, true},
		{`{"auth":"none"}`, "auth", false, false},
		{`{"user":"x"}`, "user", true, true},
		{`{"keyId":"x"}`, "keyId", true, false},
		{`{"secrets":[]}`, "secrets", false, true},
		{`{"imagePullSecrets":[]}`, "imagePullSecrets", false, false},
		{`{"name":"DB","valueFrom":"arn:x"}`, "valueFrom", true, false},
		{`{"credentials":"arn:aws:iam::1:role/admin"}`, "credentials", false, false},
		{`{"DB":"arn:aws:secretsmanager:eu-west-1:1:secret:rds!db-AbC:password::"}`, "DB", true, false},
		{`{"secret":"projects/p/secrets/db/versions/3"}`, "secret", false, false},
		{`{"secret":"/subscriptions/0-1/resourceGroups/g/providers/Microsoft.KeyVault/vaults/v"}`, "secret", false, false},
		{`{"name":"DB_PASSWORD","value":"@Microsoft.KeyVault(VaultName=v;SecretName=db)"}`, "value", false, false},
		{`{"password":"arn:hunter2"}`, "password", false, true},
		{`{"password":"projects/hunter2"}`, "password", false, true},
		{`{"credentials":"arn:aws:iam::1:role/admin hunter2"}`, "credentials", false, true},
		{`{"secret":"db","version":"latest"}`, "secret", false, false},
		{`{"secret":"x","key":"id"}`, "secret", false, true},
		{`{"secret":"x","version":"2","url":"u"}`, "secret", false, true},
		{`{"secretKeyRef":{"name":"db","key":"url"}}`, "secretKeyRef", true, false},
		{`{"refreshInterval":"1h"}`, "refreshInterval", true, false},
		{`{"externalSecrets":{}}`, "externalSecrets", false, false},
	} {
		var object map[string]any
		if err := json.Unmarshal([]byte(c.object), &object); err != nil || Member(object, c.key, c.inherited) != c.want {
			t.Errorf("Member is %t of %s in %s (%v)", !c.want, c.key, c.object, err)
		}
	}
}

func TestElement(t *testing.T) {
	command := []any{"serve", "--password", "x", "--token=y", "z", "--api-key", "$(KEY)", "--secret", "--port", "80"}
	for i := -1; i <= len(command); i++ {
		if Element(command, i, false) != (i == 2) || !Element(command, i, true) {
			t.Errorf("wrong about element %d", i)
		}
	}
}

func TestReferenceInAListOfSecrets(t *testing.T) {
	if list := []any{"projects/p/secrets/db", "x"}; Element(list, 0, true) || !Element(list, 1, true) {
		t.Error("want the reference shown, and the other element masked")
	}
}

func TestVariablesThatEndInKey(t *testing.T) {
	for name, want := range map[string]bool{
		"STRIPE_KEY": true, "DD_API_KEY": true, "MAPS_V2_KEY": true,
		"STRIPE_PUBLISHABLE_KEY": false, "PARTITION_KEY": false, "S3_KEY": false, "KMS_KEY": false, "_KEY": false, "stripeKey": false,
	} {
		if Sensitive(name) != want {
			t.Errorf("Sensitive(%q) is %t", name, !want)
		}
	}
}

func TestTextMasksMarkupAndScripts(t *testing.T) {
	check(t, Text,
		"<user>a</user><password>«b c»</password>", `<ns:apiKey id="1"><![CDATA[«abc»]]></ns:apiKey>`,
		`<add key="DbPassword" value="«abc»"/><add key="Host" value="db"/>`,
		"<name>fs.s3a.secret.key</name>\n<value>«abc»</value>",
		"run --verbose --password «abc» --port 80", "run --password '«a b c»' --port 80", "run --password $(cat f) --token-file f",
		"x: &a 1\nenv:\n- name: API_TOKEN\n  value: «abc»\n- name: HOST\n  value: db\n",
		"docker login -u a -p «abc» host && docker run -p 80:80 app",
		"mysql -u root -p«abc» shop -e 'select 1 -pi()'", "curl -u a:«abc» https://x",
		"git clone https://«"+"0123456789abcdef01234"+"»@host/a", "https://f.example.com/api?code=«0123456789abcdef»&x=1",
		"export DB_PASSWORD=«a&b;c»\nrun", "DB_PASSWORD=«abc»; run", "DB_PASSWORD=«abc»&&run", "a?password=«abc»&user=b",
		"x: &a 1\ndb:\n  password: «correct horse» # why\n  host: db\n",
		"x: &a 1\ndb:\n  password: «|-\n    abc\n\n    def»\n  host: db\n",
	)
}

func TestCommandsAsTextAndAsLists(t *testing.T) {
	for _, marked := range []string{
		"redis-cli -h cache -a «abc» ping", "mongosh -u root -p «abc» shop", "mongo admin -u root -p «abc»", "sqlcmd -S db -P «abc» -Q x",
		"/usr/bin/mysql -uroot -p«abc» shop", "curl -u admin:«abc» https://x", "docker login -p «abc» host", "aws configure set aws_secret_access_key «abc»",
		"docker run --name mongo -p 27017:27017 mongo", "redis-cli -p 6379 -a $PW", "ls -a dir", "mysql -P 3306 -p shop", "password username token",
	} {
		check(t, Text, marked)
		var list []any
		for word := range strings.FieldsSeq(strings.NewReplacer("«", "", "»", "").Replace(marked)) {
			list = append(list, word)
		}
		for i, word := range strings.Fields(marked) {
			if want := strings.Contains(word, "«"); Element(list, i, false) != want {
				t.Errorf("Element is %t of %s in %s", !want, word, marked)
			}
		}
	}
	if Element([]any{"curl", "-H", "Authorization: Bearer abc", "-X", "POST"}, 4, false) {
		t.Error("the mask of a header runs on into later arguments")
	}
}

func TestQualifiedVariables(t *testing.T) {
	for want, names := range map[bool]string{
		true: `JWT_SECRET_PROD API_KEY_STRIPE STRIPE_KEY_LIVE DB_PASSWORD_PROD_EU GITHUB_TOKEN_CI DB_PASS_REPLICA REDIS_AUTH AUTH_SALT`,
		false: `SECRET_NAME TOKEN_TTL DB_SECRET_ARN DB_PASSWORD_FILE AWS_ACCESS_KEY_ID PASSWORD_MIN_LENGTH TOKEN_EXPIRES_IN SECRET_NAME_PROD
			PUBLIC_KEY_PROD PASS_THROUGH MAX_TOKENS_CHAT MONKEY_PATCH USE_TOKEN_PROD ENABLE_AUTH secret_rotator`,
	} {
		for name := range strings.FieldsSeq(names) {
			if Sensitive(name) != want {
				t.Errorf("Sensitive(%q) is %t", name, !want)
			}
		}
	}
}

func TestTextMasksConfigAndCode(t *testing.T) {
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	check(t, Text,
		"Pwd=«abc»;Uid=sa;Server=db", "Server=db;User Id=sa;Password=«my pass word»;Encrypt=true", "Server=db;Password=«a b»",
		"run 'Server=db;Password=«a b'» --fast", "PWD=/srv;make", "cd a; PASSWORD=«abc» run it",
		"https://«abc»:«x-oauth-basic»@github.com/a", "https://«abc»:@api.example.com/v1", "redis://«abc»@cache:6379", "mysql://root:@db/shop",
		"«"+encoded("#!/bin/sh\nexport DB_PASSWORD=abc\n")+"»", "echo «"+encoded("url: postgres://a:b@db/x")+"» | base64 -d",
		encoded("#!/bin/sh\nyum install -y nginx\n"),
		"requirepass «abc»", "port 6379\nmasterauth \"«abc»\"\n", "[OUTPUT]\n  HTTP_Passwd\t«abc»\n", "user a\npassword «hunter2»\n", "ENV DB_PASSWORD «a b»\nENV PORT 80",
		"Secret db-1", "db_password changed", "Rotate\n\npassword changed\nSecret db-1\n", "a\nssl_password_file pw.txt\nauth_token $TOKEN\n",
		"'password' => '«abc»',", `:password=>"«abc»"`, "token => token.id", "define('DB_PASSWORD', '«abc»');", "define('DB_NAME', 'shop');",
		`password := "«abc»"`, `os.environ["DB_PASSWORD"] = "«abc»"`, `if env["TOKEN"] == "":`,
		"run ${DB_PASSWORD:-«abc»} ${PORT:-80}", "DB_PASSWORD=${FROM_CI:-«abc»}", "TOKEN=${TOKEN:-$OTHER}", "TOKEN=${TOKEN:-}",
		"REDIS_AUTH=«abc» SMTP_AUTH=on", `password="""«abc»"""`, "proxy_pass http://web;\nfastcgi_pass php:9000;\nauth_pass «abc»\n",
	)
}
