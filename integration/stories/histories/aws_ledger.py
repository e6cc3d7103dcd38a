"""An event-driven ledger, and an on-call team that reaches for the console."""
import json

from aws_project import ACCOUNT, AwsProject, allow, assumed_by, policy

p = AwsProject("ledger", "prod", "eu-west-1", """
    KmsKey KmsAlias DynamodbTable SnsTopic SnsTopicPolicy SnsTopicSubscription SqsQueue SqsQueuePolicy
    CloudwatchEventRule CloudwatchEventTarget IamRole IamPolicy IamRolePolicyAttachment
    SecretsmanagerSecret""")
p.program.variables["now"] = {"fn::readFile": "./build/now"}

p.add("data-key", "KmsKey", description="Ledger data", enableKeyRotation=True,
      policy=policy(allow("kms:*", "*", Sid="Account", Principal={"AWS": f"arn:aws:iam::{ACCOUNT}:root"})))
p.add("data-key-alias", "KmsAlias", name="alias/ledger", targetKeyId="${data-key.keyId}")
p.add("entries", "DynamodbTable", billingMode="PAY_PER_REQUEST", hashKey="account", rangeKey="sequence",
      attributes=[{"name": "sequence", "type": "N"}, {"name": "account", "type": "S"}],
      pointInTimeRecovery={"enabled": True}, tags={"data": "financial"})
p.add("dedupe", "DynamodbTable", billingMode="PROVISIONED", readCapacity=5, writeCapacity=5, hashKey="key",
      attributes=[{"name": "key", "type": "S"}])
p.add("posted", "SnsTopic", displayName="Entries posted")
p.add("posted-policy", "SnsTopicPolicy", arn="${posted.arn}", policy=policy(
    allow("sns:Publish", "${posted.arn}", Sid="Events", Principal={"Service": "events.amazonaws.com"})))
p.add("pages", "SnsTopic", displayName="On call")
p.add("settle-dead", "SqsQueue", messageRetentionSeconds=1209600)
p.add("settle", "SqsQueue", visibilityTimeoutSeconds=60,
      redrivePolicy=json.dumps({"maxReceiveCount": 5, "deadLetterTargetArn": "${settle-dead.arn}"}))
p.add("settle-feed", "SnsTopicSubscription", topicArn="${posted.arn}", protocol="sqs", endpoint="${settle.arn}",
      rawMessageDelivery=True, filterPolicy=json.dumps({"currency": ["EUR", "GBP"]}))
p.add("close-day", "CloudwatchEventRule", scheduleExpression="cron(0 23 * * ? *)", state="ENABLED")
p.add("close-day-target", "CloudwatchEventTarget", rule="${close-day.name}", arn="${posted.arn}",
      input=json.dumps({"command": "close-day"}))
p.add("large-entry", "CloudwatchEventRule", eventPattern=json.dumps(
    {"source": ["ledger"], "detail": {"amount": [{"numeric": [">", 10000]}]}}, indent=2))
p.add("large-entry-target", "CloudwatchEventTarget", rule="${large-entry.name}", arn="${pages.arn}")
p.add("poster", "IamRole", assumeRolePolicy=assumed_by("lambda"))
p.add("poster-access", "IamPolicy", policy=policy(
    allow(["dynamodb:PutItem", "dynamodb:GetItem"], ["${entries.arn}", "${dedupe.arn}"]),
    allow("sns:Publish", "${posted.arn}")))
p.add("poster-attach", "IamRolePolicyAttachment", role="${poster.name}", policyArn="${poster-access.arn}")
p.add("bank-token", "SecretsmanagerSecret", description="Token for the bank's API", tags={"LastDeployed": "${now}"})
p.program.outputs = {"entriesTable": "${entries.name}", "postedTopic": "${posted.arn}"}
p.commit("Amara Osei", "Create the ledger")
p.up()
p.refresh()

tables, events, iam, keys = p.console("dynamodb"), p.console("events"), p.console("iam"), p.console("kms")

p["close-day"]["scheduleExpression"] = "cron(30 23 * * ? *)"
p.commit("Felix Brandt", "Close the day half an hour later")
p.up()

# An incident: writes are throttled, and the nightly close must wait.
tables.update_table(TableName=p.id("dedupe"), ProvisionedThroughput={"ReadCapacityUnits": 5, "WriteCapacityUnits": 200})
events.disable_rule(Name=p.id("close-day"))
iam.put_role_policy(RoleName=p.id("poster"), PolicyName="incident", PolicyDocument=policy(allow("dynamodb:*", "*")))
tables.update_table(TableName=p.id("entries"), StreamSpecification={"StreamEnabled": True, "StreamViewType": "NEW_IMAGE"})
p.refresh("--diff")

p["dedupe"]["writeCapacity"] = 200
p.commit("Amara Osei", "Keep the write capacity from the incident")
p.previews("table", "diff")
p.up()

key_policy = json.loads(p["data-key"]["policy"])["Statement"]
auditors = allow("kms:Decrypt", "*", Sid="Audit", Principal={"AWS": "arn:aws:iam::210987654321:root"})
keys.put_key_policy(KeyId=p.id("data-key"), PolicyName="default", Policy=policy(*key_policy, auditors))
p.console("sns").set_subscription_attributes(SubscriptionArn=p.id("settle-feed"), AttributeName="FilterPolicy",
                                             AttributeValue=json.dumps({"currency": ["EUR", "GBP", "CHF"]}))
events.remove_targets(Rule=p.id("large-entry"), Ids=[p.outputs("large-entry-target")["targetId"]])
p.previews("table", "diff", refresh=True)
p.refresh()

p["settle-feed"]["filterPolicy"] = json.dumps({"currency": ["CHF", "EUR", "GBP"]})
p["dedupe"].update(hashKey="requestId", attributes=[{"name": "requestId", "type": "S"}])
p.commit("Rosa Quintero", "Settle francs too; deduplicate by request")
p.previews("table", "diff", "json")
p.up()

p.add("reports", "SqsQueue", name="ledger-reports")
p.add("reports-feed", "SnsTopicSubscription", topicArn="${posted.arn}", protocol="sqs", endpoint="${reports.arn}",
      filterPolicy=json.dumps({"currency": [{"begins-with": "E"}]}))
p.commit("Felix Brandt", "Feed the reports queue")
p.previews("table")
p.up(fails=True)

p["reports-feed"]["filterPolicy"] = json.dumps({"currency": [{"prefix": "E"}]})
p.commit("Felix Brandt", "Spell the filter's operator as SNS does")
p.up()

p.console("sqs").set_queue_attributes(QueueUrl=p.id("settle-dead"), Attributes={
    "Policy": policy(allow("sqs:ReceiveMessage", p.outputs("settle-dead")["arn"], Principal="*"))})
tables.update_continuous_backups(TableName=p.id("entries"),
                                 PointInTimeRecoverySpecification={"PointInTimeRecoveryEnabled": False})
events.put_rule(Name=p.id("large-entry"), EventPattern=p["large-entry"]["eventPattern"].replace("10000", "50000"))
p.refresh("--diff")

p["poster-access"]["policy"] = p["poster-access"]["policy"].replace("dynamodb:GetItem", "dynamodb:Query")
p.commit("Rosa Quintero", "Let the poster query")
p.previews("table", "diff")
p.previews("diff", refresh=True)
