"""An office's network with a few servers, and administrators who are used to the console."""
from aws_project import AwsProject

p = AwsProject("office", "main", "eu-central-1", """
    Vpc Subnet InternetGateway RouteTable Route RouteTableAssociation NetworkAcl SecurityGroup Instance Eip
    EbsVolume VolumeAttachment Route53Zone Route53Record""")


def entry(number: int, port: int, cidr: str) -> dict[str, object]:
    return {"ruleNo": number, "action": "allow", "protocol": "tcp", "fromPort": port, "toPort": port, "cidrBlock": cidr}


p.add("network", "Vpc", cidrBlock="10.60.0.0/16", enableDnsHostnames=True, tags={"Name": "office"})
p.add("gateway", "InternetGateway", vpcId="${network.id}")
p.add("dmz", "Subnet", vpcId="${network.id}", cidrBlock="10.60.0.0/24", availabilityZone="eu-central-1a")
p.add("inner", "Subnet", vpcId="${network.id}", cidrBlock="10.60.1.0/24", availabilityZone="eu-central-1a")
p.add("dmz-routes", "RouteTable", vpcId="${network.id}", routes=[{"cidrBlock": "0.0.0.0/0", "gatewayId": "${gateway.id}"}])
p.add("inner-routes", "RouteTable", vpcId="${network.id}")
for side in ("dmz", "inner"):
    p.add(f"{side}-link", "RouteTableAssociation", subnetId=f"${{{side}.id}}", routeTableId=f"${{{side}-routes.id}}")
p.add("inner-acl", "NetworkAcl", vpcId="${network.id}",
      ingresses=[entry(200, 445, "10.60.0.0/16"), entry(100, 22, "10.60.0.0/24")])
p.add("bastion-access", "SecurityGroup", vpcId="${network.id}", description="Bastion", ingresses=[
    {"protocol": "tcp", "fromPort": 22, "toPort": 22, "cidrBlocks": ["198.51.100.0/24"], "description": "Office"}])
p.add("files-access", "SecurityGroup", vpcId="${network.id}", description="File server")
p.add("bastion", "Instance", ami="ami-12c6146b", instanceType="t3.micro", subnetId="${dmz.id}",
      vpcSecurityGroupIds=["${bastion-access.id}"], userDataReplaceOnChange=True, tags={"Name": "bastion"},
      userData="#!/bin/sh\nset -e\ndnf install -y fail2ban\nsystemctl enable --now fail2ban\n")
p.add("bastion-address", "Eip", domain="vpc", instance="${bastion.id}")
p.add("files", "Instance", ami="ami-12c6146b", instanceType="t3.medium", subnetId="${inner.id}",
      vpcSecurityGroupIds=["${files-access.id}"], tags={"Name": "files"})
p.add("shares", "EbsVolume", availabilityZone="eu-central-1a", size=200, type="gp2", encrypted=True)
p.add("shares-mount", "VolumeAttachment", deviceName="/dev/sdf", volumeId="${shares.id}", instanceId="${files.id}")
p.add("zone", "Route53Zone", name="office.example.com")
p.add("ssh-name", "Route53Record", zoneId="${zone.zoneId}", name="SSH.office.example.com.", type="A", ttl=300,
      records=["${bastion-address.publicIp}"])
p.add("files-name", "Route53Record", zoneId="${zone.zoneId}", name="files.office.example.com", type="A", ttl=3600,
      records=["${files.privateIp}"])
p.commit("Henrik Dahl", "Create the office network")
p.up()
p.refresh()

ec2, dns = p.console("ec2"), p.console("route53")
RDP = {"IpProtocol": "tcp", "FromPort": 3389, "ToPort": 3389, "IpRanges": [{"CidrIp": "0.0.0.0/0"}]}

# The table already lists its routes inline, so the two will undo each other.
p.add("dmz-to-partner", "Route", routeTableId="${dmz-routes.id}", destinationCidrBlock="203.0.113.0/24",
      gatewayId="${gateway.id}")
p.commit("Leila Rahimi", "Route to the partner's network")
p.previews("table", "diff")
p.up()

ec2.stop_instances(InstanceIds=[p.id("files")])
ec2.modify_instance_attribute(InstanceId=p.id("files"), InstanceType={"Value": "m5.large"})
ec2.start_instances(InstanceIds=[p.id("files")])
ec2.create_route(RouteTableId=p.id("inner-routes"), DestinationCidrBlock="0.0.0.0/0", GatewayId=p.id("gateway"))
ec2.authorize_security_group_ingress(GroupId=p.id("files-access"), IpPermissions=[RDP])
p.previews("table", "diff", refresh=True)
p.refresh()

p["files"]["instanceType"] = "m5.large"
p["files-name"]["ttl"] = 600
p.commit("Henrik Dahl", "Keep the larger file server; shorten its TTL")
p.previews("table", "diff")
p.up()

ec2.create_network_acl_entry(NetworkAclId=p.id("inner-acl"), RuleNumber=50, Protocol="-1", RuleAction="allow",
                             Egress=False, CidrBlock="0.0.0.0/0")
dns.change_resource_record_sets(HostedZoneId=p.id("zone"), ChangeBatch={"Changes": [{
    "Action": "UPSERT", "ResourceRecordSet": {"Name": "ssh.office.example.com", "Type": "A", "TTL": 300,
                                              "ResourceRecords": [{"Value": "198.51.100.77"}]}}]})
p.refresh("--diff")

p["bastion"]["userData"] += "dnf upgrade -y --security\n"
p.commit("Leila Rahimi", "Patch the bastion at boot")
p.previews("table", "diff", "json")
p.up()

ec2.revoke_security_group_ingress(GroupId=p.id("files-access"), IpPermissions=[RDP])
ec2.modify_volume(VolumeId=p.id("shares"), Size=500)
p.refresh()

p.add("guests", "Subnet", vpcId="${network.id}", cidrBlock="10.60.1.128/25", availabilityZone="eu-central-1b")
p["shares"]["size"] = 500
p.commit("Mateo Silva", "Add a subnet for guests; the shares are 500 GB now")
p.previews("diff")
p.up("--continue-on-error", fails=True)

p["guests"]["cidrBlock"] = "10.60.2.0/24"
p.commit("Mateo Silva", "Give the guests a free range")
p.previews("table")
p.previews("diff", refresh=True)
p.up()

ec2.modify_subnet_attribute(SubnetId=p.id("inner"), MapPublicIpOnLaunch={"Value": True})
ec2.create_tags(Resources=[p.id("bastion")], Tags=[{"Key": "Name", "Value": "bastion-do-not-stop"}])
ec2.disassociate_route_table(AssociationId=p.id("dmz-link"))
p.refresh("--diff")
p.previews("table", "diff", "json")
