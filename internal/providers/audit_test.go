package providers

import (
	"strings"
	"testing"
	"time"

	"github.com/stackhist/hist/internal/state"
)

func TestAuditCommand(t *testing.T) {
	const (
		trail  = "aws cloudtrail lookup-events --lookup-attributes "
		named  = trail + "AttributeKey=ResourceName,AttributeValue="
		window = " --start-time 2025-01-01T00:00:00Z --end-time 2025-01-02T00:00:00Z"
		site   = "/subscriptions/s1/resourceGroups/g/providers/Microsoft.Web/sites/shop"
	)
	for entry, want := range map[string]string{
		`"type":"aws:ec2/vpc:Vpc","id":"vpc-1","outputs":{"arn":"arn:aws:ec2:eu-north-1:1:vpc/vpc-1"}`:    named + "vpc-1" + window + " --region eu-north-1",
		`"type":"aws:s3/bucket:Bucket","id":"files","outputs":{"arn":"arn:aws:s3:::files"}`:               named + "files" + window + " --region eu-west-1",
		`"type":"aws:sqs/queue:Queue","id":"https://q/1/a","outputs":{"arn":"arn:aws:sqs:eu-west-1:1:a"}`: named + "arn:aws:sqs:eu-west-1:1:a" + window + " --region eu-west-1",
		`"type":"aws:index/iamRolePolicy:IamRolePolicy","id":"api:read","inputs":{"policy":"x","role":"api"},` +
			`"propertyDependencies":{"policy":["urn:a"],"role":["urn:b"]}`: named + "api" + window + " --region us-east-1",
		`"type":"aws:ssm/parameter:Parameter","id":"a,b=c"`: trail + `{"AttributeKey":"ResourceName","AttributeValue":"a,b=c"}` + window + " --region eu-west-1",
		`"type":"gcp:compute/firewall:Firewall","id":"projects/p/global/firewalls/web"`: `gcloud logging read log_id("cloudaudit.googleapis.com/activity") AND ` +
			`protoPayload.resourceName:"web" AND timestamp>="2025-01-01T00:00:00Z" AND timestamp<="2025-01-02T00:00:00Z" --project shop`,
		`"type":"aws:route53/record:Record","id":"Z1_a.example_A","inputs":{"zoneId":"Z1"}`: named + "Z1" + window + " --region us-east-1",
		`"type":"gcp:storage/bucketIAMBinding:BucketIAMBinding","id":"b/logs/roles/viewer"`: `gcloud logging read log_id("cloudaudit.googleapis.com/activity") AND ` +
			`protoPayload.resourceName:"logs" AND timestamp>="2025-01-01T00:00:00Z" AND timestamp<="2025-01-02T00:00:00Z" --project shop`,
		`"type":"azure-native:web:WebApp","id":"` + site + `"`: "az monitor activity-log list --resource-id " + site + " --subscription s1" + window,
		`"type":"azure:storage/blob:Blob","id":"https://a/b"`:  "",
		`"type":"kubernetes:core/v1:Pod","id":"a/b"`:           "",
	} {
		body, _ := state.ParseBody([]byte("{" + entry + "}"))
		links, _ := state.ParseLinks([]byte("{" + entry + "}"))
		from := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
		audit := Audit{&state.Resource{Body: body, Links: links}, map[string]any{"region": "eu-west-1", "project": "shop"}, from, from.AddDate(0, 0, 1)}
		if got := strings.Join(audit.Command(), " "); got != want {
			t.Errorf("%s:\n got %s\nwant %s", entry, got, want)
		}
	}
}
