"""A sign-up API that is deployed anew on every run, a careless rename, and access that widens."""
from aws_project import AwsProject, allow, assumed_by, policy

p = AwsProject("signup", "staging", "ap-southeast-2", """
    ApiGatewayRestApi ApiGatewayResource ApiGatewayMethod ApiGatewayIntegration ApiGatewayDeployment ApiGatewayStage
    LambdaFunction LambdaPermission IamRole IamRolePolicy CognitoUserPool CognitoUserPoolClient S3Bucket
    S3BucketPublicAccessBlock S3BucketVersioning S3BucketCorsConfiguration SnsTopic KinesisStream SsmParameter""")
p.program.variables["now"] = {"fn::readFile": "./build/now"}

p.add("users", "CognitoUserPool", name="signup-users", mfaConfiguration="OFF", passwordPolicy={
    "minimumLength": 12, "requireNumbers": True, "temporaryPasswordValidityDays": 7})
p.add("web-client", "CognitoUserPoolClient", name="web", userPoolId="${users.id}",
      callbackUrls=["https://www.example.com/welcome", "https://app.example.com/welcome"])
p.add("documents", "S3Bucket", bucket="signup-staging-documents")
p.add("documents-private", "S3BucketPublicAccessBlock", bucket="${documents.bucket}", blockPublicAcls=True,
      blockPublicPolicy=True, ignorePublicAcls=True, restrictPublicBuckets=True)
p.add("documents-versions", "S3BucketVersioning", bucket="${documents.bucket}",
      versioningConfiguration={"status": "Enabled"})
p.add("welcome", "SnsTopic", name="signup-welcome")
p.add("clicks", "KinesisStream", name="signup-clicks", shardCount=1, retentionPeriod=24)
p.add("register-role", "IamRole", assumeRolePolicy=assumed_by("lambda"))
p.add("register-access", "IamRolePolicy", role="${register-role.name}",
      policy=policy(allow(["s3:PutObject", "s3:GetObject"], "${documents.arn}/*")))
p.add("register", "LambdaFunction", functionName="register", role="${register-role.arn}", runtime="python3.12",
      handler="index.handler", filename=p.program.bundle("register", "def handler(event, context): return {}\n"),
      timeout=10, environment={"variables": {"POOL": "${users.id}", "CLIENT": "${web-client.id}"}})
p.add("api", "ApiGatewayRestApi", name="signup")
p.add("accounts", "ApiGatewayResource", restApiId="${api.id}", parentId="${api.rootResourceId}", pathPart="accounts")
route = {"restApiId": "${api.id}", "resourceId": "${accounts.id}"}
p.add("post", "ApiGatewayMethod", **route, httpMethod="POST", authorization="AWS_IAM")
p.add("post-handler", "ApiGatewayIntegration", **route, httpMethod="${post.httpMethod}", type="AWS_PROXY",
      integrationHttpMethod="POST", uri="${register.invokeArn}")
p.add("api-may-call", "LambdaPermission", functionName="${register.functionName}", action="lambda:InvokeFunction",
      principal="apigateway.amazonaws.com", sourceArn="${api.executionArn}/*")
p.add("release", "ApiGatewayDeployment", {"dependsOn": ["${post-handler}"]}, restApiId="${api.id}",
      triggers={"redeploy": "${now}"})
p.add("live", "ApiGatewayStage", restApiId="${api.id}", deploymentId="${release.id}", stageName="live")
p.add("client-id", "SsmParameter", name="/signup/client-id", type="String", insecureValue="${web-client.id}")
p.program.outputs = {"url": "${live.invokeUrl}", "pool": "${users.id}"}
p.commit("Sofia Marchetti", "Create the sign-up API")
p.up()
p.refresh()

p["register"]["timeout"] = 20
p.commit("Daniel Kim", "Give uploads twenty seconds")
p.previews("table", "diff")
p.up()

functions, s3, iam = p.console("lambda"), p.console("s3"), p.console("iam")
variables = p.outputs("register")["environment"]["variables"]
functions.update_function_configuration(
    FunctionName="register", Environment={"Variables": {**variables, "SKIP_EMAIL_CHECK": "1"}})
s3.put_public_access_block(Bucket=p.id("documents"), PublicAccessBlockConfiguration={
    "BlockPublicAcls": True, "IgnorePublicAcls": True, "BlockPublicPolicy": False, "RestrictPublicBuckets": False})
s3.put_bucket_policy(Bucket=p.id("documents"), Policy=policy(
    allow("s3:GetObject", f"{p.outputs('documents')['arn']}/*", Principal="*")))
p.console("kinesis").increase_stream_retention_period(StreamName="signup-clicks", RetentionPeriodHours=168)
p.refresh("--diff")

p["clicks"]["retentionPeriod"] = 168
p.commit("Sofia Marchetti", "Keep clicks for a week")
p.previews("table", "diff", "json")
p.up()

# With no alias the "new" topic is the old one, which the update then deletes.
p.remove("welcome")
p.add("welcome-mail", "SnsTopic", name="signup-welcome")
p["web-client"]["generateSecret"] = True
p.commit("Daniel Kim", "Name the topic for what it does; give the web client a secret")
p.previews("table", "diff")
p.up()

iam.update_assume_role_policy(RoleName=p.id("register-role"), PolicyDocument=policy({
    "Effect": "Allow", "Action": "sts:AssumeRole",
    "Principal": {"Service": "lambda.amazonaws.com", "AWS": "arn:aws:iam::210987654321:root"}}))
s3.put_bucket_cors(Bucket=p.id("documents"), CORSConfiguration={
    "CORSRules": [{"AllowedMethods": ["PUT"], "AllowedOrigins": ["https://www.example.com"]}]})
p.previews("diff", refresh=True)
p.refresh()

p.add("documents-cors", "S3BucketCorsConfiguration", bucket="${documents.bucket}",
      corsRules=[{"allowedMethods": ["PUT"], "allowedOrigins": ["https://www.example.com"]}])
p["register-access"]["policy"] = policy(allow(["s3:PutObject", "s3:GetObject", "s3:DeleteObject"], "${documents.arn}/*"))
p.commit("Priya Nair", "Declare the CORS rule; let users withdraw documents")
p.previews("table", "diff")
p.up()

p.console("ssm").delete_parameter(Name="/signup/client-id")
p.previews("table", "diff", refresh=True)
p.up("--refresh")

s3.put_bucket_versioning(Bucket=p.id("documents"), VersioningConfiguration={"Status": "Suspended"})
p.console("cognito-idp").update_user_pool_client(
    UserPoolId=p.id("users"), ClientId=p.id("web-client"),
    CallbackURLs=[*p["web-client"]["callbackUrls"], "https://preview.example.net/welcome"])
p.refresh()
p.previews("table", "diff")
