// @ts-check
const k8s = require("@pulumi/kubernetes");
const pulumi = require("@pulumi/pulumi");

const annotations = { "pulumi.com/skipAwait": "true" };
const role = "view";

/**
 * Stands for a directory service, which lists a group's members in no fixed order.
 * @type {(members: string[]) => string[]}
 */
const lookUp = (members) => members
    .map((member) => ({ member, place: Math.random() }))
    .sort((a, b) => a.place - b.place)
    .map(({ member }) => member);

class Tenant extends pulumi.ComponentResource {
    /**
     * @param {string} name
     * @param {{ space: string, image: string, members: string[], pods: number }} tenant
     */
    constructor(name, { space, image, members, pods }) {
        super("hosting:index:Tenant", name);
        const opts = { parent: this };
        const namespace = new k8s.core.v1.Namespace(`${name}-space`, { metadata: { name: space } }, opts).metadata.name;
        const labels = { app: "site" };

        new k8s.core.v1.ResourceQuota(`${name}-quota`, {
            metadata: { namespace, name: "quota" },
            spec: { hard: { pods: `${pods}` } },
        }, opts);
        new k8s.networking.v1.NetworkPolicy(`${name}-isolation`, {
            metadata: { namespace, name: "isolation" },
            spec: {
                podSelector: {},
                policyTypes: ["Ingress"],
                ingress: [{ from: [{ ipBlock: { cidr: "10.0.0.0/8" } }], ports: [{ port: 8080 }] }],
            },
        }, opts);
        new k8s.rbac.v1.RoleBinding(`${name}-members`, {
            metadata: { namespace, name: "members" },
            roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: role },
            subjects: lookUp(members).map((user) => ({ apiGroup: "rbac.authorization.k8s.io", kind: "User", name: user })),
        }, opts);
        new k8s.apps.v1.Deployment(`${name}-site`, {
            metadata: { namespace, name: "site", annotations },
            spec: {
                replicas: 2,
                selector: { matchLabels: labels },
                template: {
                    metadata: { labels },
                    spec: { containers: [{ name: "site", image, env: [{ name: "TENANT", value: name }] }] },
                },
            },
        }, opts);
        this.registerOutputs({ namespace });
    }
}

new Tenant("alder", { space: "alder", image: "site:5.0.0", members: ["ana", "ben", "cai", "dee", "eli"], pods: 10 });
new Tenant("birch", { space: "birch", image: "site:5.0.0", members: ["fay"], pods: 10 });
new Tenant("cedar", { space: "cedar-trial", image: "site:5.0.0", members: ["gus"], pods: 4 });
