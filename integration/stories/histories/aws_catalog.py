"""A container service behind a load balancer, released often."""
import json

from aws_project import AwsProject, allow, assumed_by, policy

p = AwsProject("catalog", "prod", "us-west-2", """
    Vpc Subnet InternetGateway RouteTable Route RouteTableAssociation SecurityGroup VpcSecurityGroupIngressRule
    EcrRepository EcrLifecyclePolicy EcsCluster EcsTaskDefinition IamRole IamRolePolicy IamRolePolicyAttachment
    Lb LbTargetGroup LbListener Route53Zone Route53Record""")


def containers(tag: str, **environment: str) -> str:
    return json.dumps([{
        "name": "catalog", "image": "${images.repositoryUrl}:" + tag, "memory": 512,
        "portMappings": [{"containerPort": 8080}],
        "environment": [{"name": name, "value": value} for name, value in environment.items()],
    }], indent=2)


p.add("network", "Vpc", cidrBlock="10.40.0.0/16", tags={"Name": "catalog"})
p.add("gateway", "InternetGateway", vpcId="${network.id}")
p.add("public", "RouteTable", vpcId="${network.id}")
p.add("to-internet", "Route", routeTableId="${public.id}", destinationCidrBlock="0.0.0.0/0", gatewayId="${gateway.id}")
for n, zone in enumerate("ab"):
    p.add(f"public-{zone}", "Subnet", vpcId="${network.id}", cidrBlock=f"10.40.{n}.0/24",
          availabilityZone=f"us-west-2{zone}")
    p.add(f"public-{zone}-routes", "RouteTableAssociation", routeTableId="${public.id}",
          subnetId=f"${{public-{zone}.id}}")
p.add("front", "SecurityGroup", vpcId="${network.id}", description="Load balancer")
p.add("front-http", "VpcSecurityGroupIngressRule", securityGroupId="${front.id}", ipProtocol="tcp", fromPort=80,
      toPort=80, cidrIpv4="0.0.0.0/0")
p.add("balancer", "Lb", subnets=["${public-b.id}", "${public-a.id}"], securityGroups=["${front.id}"])
p.add("targets", "LbTargetGroup", vpcId="${network.id}", port=8080, protocol="HTTP", targetType="ip")
p.add("http", "LbListener", loadBalancerArn="${balancer.arn}", port=80, protocol="HTTP",
      defaultActions=[{"type": "forward", "targetGroupArn": "${targets.arn}"}])
p.add("images", "EcrRepository", name="catalog", imageTagMutability="IMMUTABLE")
p.add("images-expiry", "EcrLifecyclePolicy", repository="${images.name}", policy=json.dumps({"rules": [{
    "rulePriority": 1, "action": {"type": "expire"},
    "selection": {"tagStatus": "any", "countType": "imageCountMoreThan", "countNumber": 50}}]}, indent=2))
p.add("runner", "IamRole", assumeRolePolicy=assumed_by("ecs-tasks"))
p.add("runner-pull", "IamRolePolicyAttachment", role="${runner.name}",
      policyArn="arn:aws:iam::aws:policy/service-role/AmazonECSTaskExecutionRolePolicy")
p.add("cluster", "EcsCluster", name="catalog")
p.add("task", "EcsTaskDefinition", family="catalog", executionRoleArn="${runner.arn}",
      containerDefinitions=containers("3.4.0", PORT="8080", CACHE_SECONDS="60"))
p.add("zone", "Route53Zone", name="catalog.example.com")
p.add("www", "Route53Record", zoneId="${zone.zoneId}", name="www.catalog.example.com", type="CNAME", ttl=300,
      records=["${balancer.dnsName}"])
p.program.outputs = {"url": "http://${www.fqdn}", "repository": "${images.repositoryUrl}"}
p.commit("Noor Haddad", "Create the catalog service")
p.up()
p.refresh()

p["task"]["containerDefinitions"] = containers("3.5.0", PORT="8080", CACHE_SECONDS="60")
p.add("runner-logs", "IamRolePolicy", role="${runner.name}",
      policy=policy(allow(["logs:PutLogEvents", "logs:CreateLogStream"], "*")))
p.commit("Owen Pryce", "Release 3.5.0, which writes logs")
p.previews("table", "diff")
p.up()
p.refresh()

p["www"]["ttl"] = 60
p["front-http"].update(fromPort=8000, toPort=8000)
p["http"]["port"] = 8000
p.commit("Noor Haddad", "Listen on 8000 for the CDN's trial")
p.previews("table", "diff", "json")
p.up()
p.previews("table", "diff", refresh=True)
p.refresh("--diff")

p["www"]["ttl"] = 300
p["front-http"].update(fromPort=80, toPort=80)
p["http"]["port"] = 80
p.commit("Noor Haddad", 'Revert "Listen on 8000 for the CDN\'s trial"')
p.previews("diff")
p.previews("table", refresh=True)
p.up("--refresh")

p.add("internet", "Route", {"aliases": [
    "urn:pulumi:prod::catalog::aws:index/route:Route::to-internet"]}, **p["to-internet"])
p.remove("to-internet")
p.remove("runner-logs")
p["task"]["containerDefinitions"] = containers("3.6.0", PORT="8080", CACHE_SECONDS="300")
p.commit("Owen Pryce", "Release 3.6.0; drop the log policy, which the managed one covers")
p.previews("table", "diff")
p.up()
p.refresh()

p.program.config["aws:defaultTags"] = [{"tags": {"service": "catalog"}}]
p.commit("Wen Zhao", "Tag everything with its service")
p.previews("table", "diff")
p.up()
p.refresh()
p.previews("table")
p.previews("diff", refresh=True)
