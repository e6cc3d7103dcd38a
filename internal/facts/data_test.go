package facts

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stackhist/hist/internal/state"
)

// value decodes JSON. An empty text is an absent value.
func value(text string) (v any) {
	if text == "" {
		return state.Absent
	}
	must(0, json.Unmarshal([]byte(text), &v))
	return v
}

func TestWeakens(t *testing.T) {
	const table = "gcp:bigquery/table:Table"
	const logs, database, lifecycle = "aws:cloudwatch/logGroup:LogGroup", "aws:index/dbInstance:DbInstance", "aws:s3/bucketLifecycleConfigurationV2:BucketLifecycleConfigurationV2"
	for _, c := range []struct{ token, path, safe, weak, want string }{
		{logs, "retentionInDays", "30", "7", "shortens the retention of logs (retentionInDays 30 → 7)"},
		{logs, "retentionInDays", "0", "7", "shortens the retention of logs (retentionInDays unlimited → 7)"},
		{logs, "retentionInDays", "", "7", "shortens the retention of logs (retentionInDays unlimited → 7)"},
		{database, "backupRetentionPeriod", "7", "0", "no longer keeps backups (backupRetentionPeriod 7 → 0)"},
		{database, "backupRetentionPeriod", "", "7", ""},
		{database, "deletionProtection", "true", "", "turns off deletion protection"},
		{database, "skipFinalSnapshot", "", "true", "turns off the final snapshot"},
		{"aws:lb/loadBalancer:LoadBalancer", "enableDeletionProtection", "true", "false", ""},
		{"aws:dynamodb/table:Table", "pointInTimeRecovery", `{"enabled":true}`, "", "turns off point-in-time recovery"},
		{"aws:index/s3BucketVersioning:S3BucketVersioning", "versioningConfiguration.status", `"Enabled"`, `"Suspended"`, "turns off versioning"},
		{"aws:index/s3BucketVersioning:S3BucketVersioning", "", `{"versioningConfiguration":{"status":"Enabled"}}`, "", "turns off versioning"},
		{lifecycle, "rules[1]", "", `{"expiration":{"days":1}}`, "shortens the retention of objects (rules[1].expiration.days unlimited → 1)"},
		{"aws:backup/selection:Selection", "", `{"name":"a"}`, "", "turns off backups"},
		{logs, "", "", `{"retentionInDays":7}`, ""},
		{"gcp:pubsub/topic:Topic", "messageRetentionDuration", `"604800s"`, `"600s"`, "shortens the retention of messages (messageRetentionDuration 604800s → 600s)"},
		{"gcp:sql/databaseInstance:DatabaseInstance", "deletionProtection", "", "false", "turns off deletion protection"},
		{"azure:mssql/database:Database", "longTermRetentionPolicy.weeklyRetention", `"P1Y"`, `"P4W"`, "shortens the retention of backups (longTermRetentionPolicy.weeklyRetention P1Y → P4W)"},
		{"aws:backup/plan:Plan", "rules[1]", `{"lifecycle":{"deleteAfter":7}}`, "", "turns off a rule that makes backups"},
		{"aws:dynamodb/table:Table", "replicas[1]", `{"regionName":"a"}`, "", "removes replicas[1], which holds data"},
		{"gcp:kms/cryptoKeyVersion:CryptoKeyVersion", "state", `"ENABLED"`, `"DESTROY_SCHEDULED"`, "deletes the key, and so all that it has encrypted"},
		{"gcp:spanner/database:Database", "ddls", `["CREATE TABLE a"]`, `["CREATE TABLE a","DROP TABLE a"]`, "deletes what its statement drops"},
		{"gcp:spanner/database:Database", "ddls", `["CREATE TABLE a"]`, `["CREATE TABLE a","DROP INDEX TimetableByDay"]`, ""},
		{"kubernetes:helm.sh/v3:Release", "values.installCRDs", "true", "false", "turns off the chart's CRDs, whose objects go with them"},
		{table, "schema", `"[{\"name\":\"id\"},{\"name\":\"email\"}]"`, `"[{\"name\":\"id\"}]"`, "removes email from schema, and its data with it"},
		{table, "schema", `"[{\"name\":\"id\",\"mode\":\"REQUIRED\"}]"`, `"[{\"name\":\"id\"}]"`, ""},
		{"gcp:storage/bucket:Bucket", "lifecycleRules[0]", "", `{"action":{"type":"Delete"}}`, "deletes objects"},
		{"gcp:spanner/database:Database", "versionRetentionPeriod", `"7d"`, `"1h"`, "shortens the retention of old versions (versionRetentionPeriod 7d → 1h)"},
		{"acme:index:Database", "historyRetention", `{"days":1,"retentionSeconds":60}`, `{"days":1,"retentionSeconds":6}`, "shortens the retention of data (historyRetention.retentionSeconds 60 → 6)"},
		{"acme:index:Database", "backups", "true", "false", "turns off backups"},
		{"acme:index:Database", "deletionProtection", "true", "false", "turns off deletion protection"},
	} {
		typ, path := Builtin().Type(c.token), state.PathOf(c.path)
		if c.path == "" {
			path = nil
		}
		if got := typ.Weakens(path, value(c.safe), value(c.weak)); got != c.want {
			t.Errorf("%s %s from %s to %s: %q, want %q", c.token, c.path, c.safe, c.weak, got, c.want)
		}
		if back := typ.Weakens(path, value(c.weak), value(c.safe)) + typ.Weakens(path, value(c.safe), state.Secret{}); back != "" {
			t.Errorf("%s %s back to %s, or to a secret: %q", c.token, c.path, c.safe, back)
		}
	}
}

func TestMayWeaken(t *testing.T) {
	const lifecycle, bucket = "aws:s3/bucketLifecycleConfigurationV2:BucketLifecycleConfigurationV2", "gcp:storage/bucket:Bucket"
	for _, c := range []struct {
		token, after, path, was string
		want                    bool
	}{
		{lifecycle, `{"rules":[{"prefix":"","expiration":{"days":1}}]}`, "rules[0].prefix", `"tmp/"`, true},
		{lifecycle, `{"rules":[{"prefix":"","transitions":[{"days":1}]}]}`, "rules[0].prefix", `"tmp/"`, false},
		{lifecycle, `{"rules":[{"expiration":{"days":9}}]}`, "rules[0].expiration.days", `1`, false},
		{bucket, `{"lifecycleRules":[{"action":{"type":"Delete"},"condition":{"age":7}}]}`, "lifecycleRules[0].condition.age", `365`, true},
		{bucket, `{"lifecycleRules":[{"action":{"type":"SetStorageClass"},"condition":{"age":7}}]}`, "lifecycleRules[0].condition.age", `365`, false},
		{"aws:backup/plan:Plan", `{"rules":[{"schedule":"b","lifecycle":{"deleteAfter":7}}]}`, "rules[0].schedule", `"a"`, false},
		{"aws:sqs/queue:Queue", `{}`, "messageRetentionSeconds", `1209600`, true},
		{"aws:cloudwatch/logGroup:LogGroup", `{}`, "retentionInDays", `7`, false},
	} {
		after, path := value(c.after).(map[string]any), state.PathOf(c.path)
		if got := Builtin().Type(c.token).MayWeaken(after, path, value(c.was), path.Get(after)); (got != "") != c.want {
			t.Errorf("%s %s from %s, in %s: %q", c.token, c.path, c.was, c.after, got)
		}
	}
}

func TestOnDelete(t *testing.T) {
	for name, want := range map[string]string{
		`aws:rds/instance:Instance {"skipFinalSnapshot":true,"deletionProtection":true}`: "[{blocks-delete deletion protection is on} {wipes no final snapshot is taken}]",
		`aws:rds/cluster:Cluster {}`:                                  "[{keeps-copy a final snapshot is taken}]",
		`aws:eks/cluster:Cluster {}`:                                  "[]",
		`aws:s3/bucket:Bucket {}`:                                     "[{blocks-delete it can be deleted only while it is empty}]",
		`aws:s3/bucket:Bucket {"forceDestroy":true}`:                  "[{wipes forceDestroy is on, so it goes with all that is in it}]",
		`aws:secretsmanager/secret:Secret {"recoveryWindowInDays":7}`: "[{keeps-copy it can be restored for 7 days}]",
		`aws:secretsmanager/secret:Secret {"recoveryWindowInDays":0}`: "[{wipes it has no recovery window}]",
		`gcp:sql/database:Database {"deletionPolicy":"ABANDON"}`:      "[{abandons its deletionPolicy is ABANDON, so it stays in Google Cloud}]",
		`kubernetes:core/v1:Namespace {"metadata":{"name":"a"}}`:      "[{wipes everything in the namespace goes with it}]",
	} {
		token, properties, _ := strings.Cut(name, " ")
		if got := fmt.Sprint(Builtin().Type(token).OnDelete(value(properties).(map[string]any))); got != want {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
	}
}
