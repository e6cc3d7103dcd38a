// @ts-check
const k8s = require("@pulumi/kubernetes");
const pulumi = require("@pulumi/pulumi");

const namespace = new k8s.core.v1.Namespace("search", { metadata: { name: "search" } }).metadata.name;

/** @type {(name: string) => k8s.types.input.meta.v1.ObjectMeta} */
const named = (name) => ({ name, namespace, annotations: { "pulumi.com/skipAwait": "true" } });

const account = new k8s.core.v1.ServiceAccount("indexer", { metadata: named("indexer") });
const discovery = new k8s.rbac.v1.Role("discovery", {
    metadata: named("discovery"),
    rules: [{ apiGroups: [""], resources: ["pods", "endpoints"], verbs: ["get", "list"] }],
});
new k8s.rbac.v1.RoleBinding("discovery", {
    metadata: named("discovery"),
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: discovery.metadata.name },
    subjects: [{ kind: "ServiceAccount", name: account.metadata.name, namespace }],
});

const settings = new k8s.core.v1.ConfigMap("engine-settings", {
    metadata: { namespace },
    data: {
        "engine.yml": `cluster:
  name: search
  minimum_masters: 2
index:
  refresh_interval: 5s
  replicas: 1
security:
  anonymous_access: false
`,
    },
});
const scripts = new k8s.core.v1.ConfigMap("scripts", {
    metadata: { namespace },
    data: {
        "snapshot.sh": `#!/bin/sh
set -eu
engine-cli snapshot create --wait
engine-cli snapshot prune --keep 7
`,
    },
});
const login = new k8s.core.v1.Secret("engine-login", {
    metadata: { namespace },
    stringData: { password: new pulumi.Config().requireSecret("enginePassword") },
});

const engine = { app: "engine" };
new k8s.core.v1.Service("engine", {
    metadata: named("engine"),
    spec: { clusterIP: "None", selector: engine, ports: [{ name: "http", port: 9200 }] },
});
new k8s.apps.v1.StatefulSet("engine", {
    metadata: named("engine"),
    spec: {
        serviceName: "engine",
        replicas: 3,
        selector: { matchLabels: engine },
        template: {
            metadata: { labels: engine },
            spec: {
                serviceAccountName: account.metadata.name,
                containers: [{
                    name: "engine",
                    image: "engine:8.2.0",
                    envFrom: [{ secretRef: { name: login.metadata.name } }],
                    resources: { limits: { memory: "4Gi" } },
                    volumeMounts: [{ name: "settings", mountPath: "/etc/engine" }],
                }],
                volumes: [{ name: "settings", configMap: { name: settings.metadata.name } }],
            },
        },
    },
});
new k8s.policy.v1.PodDisruptionBudget("engine", {
    metadata: named("engine"),
    spec: { minAvailable: 2, selector: { matchLabels: engine } },
});

const gateway = { app: "gateway" };
new k8s.networking.v1.NetworkPolicy("engine", {
    metadata: named("engine"),
    spec: { podSelector: { matchLabels: engine }, ingress: [{ from: [{ podSelector: { matchLabels: gateway } }] }] },
});
new k8s.apps.v1.Deployment("gateway", {
    metadata: named("gateway"),
    spec: {
        selector: { matchLabels: gateway },
        template: {
            metadata: { labels: gateway, annotations: { "example.com/deployed-at": new Date().toISOString() } },
            spec: { containers: [{ name: "gateway", image: "gateway:1.8.0", env: [{ name: "PAGE_SIZE", value: "20" }] }] },
        },
    },
});
new k8s.autoscaling.v2.HorizontalPodAutoscaler("gateway", {
    metadata: named("gateway"),
    spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "gateway" }, minReplicas: 2, maxReplicas: 6 },
});
new k8s.core.v1.Service("gateway", {
    metadata: named("gateway"),
    spec: { selector: gateway, ports: [{ port: 80, targetPort: 8080 }] },
});
new k8s.networking.v1.Ingress("gateway", {
    metadata: named("gateway"),
    spec: {
        rules: [{
            host: "search.example.com",
            http: { paths: [{ path: "/", pathType: "Prefix", backend: { service: { name: "gateway", port: { number: 80 } } } }] },
        }],
    },
});

new k8s.batch.v1.CronJob("snapshot", {
    metadata: named("snapshot"),
    spec: {
        schedule: "15 3 * * *",
        jobTemplate: {
            spec: {
                template: {
                    spec: {
                        restartPolicy: "Never",
                        containers: [{ name: "snapshot", image: "engine-cli:8.2.0", command: ["sh", "/scripts/snapshot.sh"] }],
                        volumes: [{ name: "scripts", configMap: { name: scripts.metadata.name } }],
                    },
                },
            },
        },
    },
});
