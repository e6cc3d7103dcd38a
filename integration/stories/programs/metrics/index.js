// @ts-check
const k8s = require("@pulumi/kubernetes");

const forced = { "pulumi.com/patchForce": "true" };
const namespace = new k8s.core.v1.Namespace("metrics", {
    metadata: { name: "metrics", annotations: forced, labels: { "pod-security.kubernetes.io/enforce": "baseline" } },
}).metadata.name;

/** @type {(name?: string, annotations?: Record<string, string>) => k8s.types.input.meta.v1.ObjectMeta} */
const meta = (name, annotations) => ({ name, namespace, annotations: { "pulumi.com/skipAwait": "true", ...annotations } });

// The cluster fills in this role's rules from the roles that carry the label.
const aggregated = { "example.com/aggregate-to-scraper": "true" };
const scraper = new k8s.rbac.v1.ClusterRole("scraper", {
    metadata: { name: "scraper" },
    aggregationRule: { clusterRoleSelectors: [{ matchLabels: aggregated }] },
});
new k8s.rbac.v1.ClusterRole("scrape-nodes", {
    metadata: { name: "scrape-nodes", labels: aggregated },
    rules: [{ apiGroups: [""], resources: ["nodes"], verbs: ["get", "list"] }],
});
const account = new k8s.core.v1.ServiceAccount("collector-account", { metadata: meta("collector") });
new k8s.rbac.v1.ClusterRoleBinding("scraper-binding", {
    metadata: { name: "scraper", annotations: forced },
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: scraper.metadata.name },
    subjects: [{ kind: "ServiceAccount", name: account.metadata.name, namespace }],
});
new k8s.core.v1.ResourceQuota("quota", { metadata: meta("quota"), spec: { hard: { pods: "30", "requests.storage": "500Gi" } } });
new k8s.core.v1.LimitRange("limits", {
    metadata: meta("limits"),
    spec: { limits: [{ type: "Container", default: { cpu: "0.5", memory: "512Mi" } }] },
});

const alerts = new k8s.core.v1.ConfigMap("alerts", {
    metadata: meta(),
    data: {
        "alerts.yaml": `groups:
  - name: nodes
    rules:
      - alert: DiskFilling
        expr: disk_used_ratio > 0.85
        for: 10m
      - alert: NodeDown
        expr: up == 0
        for: 2m
`,
    },
});
const storage = new k8s.core.v1.PersistentVolumeClaim("samples", {
    metadata: meta("samples"),
    spec: { accessModes: ["ReadWriteOnce"], storageClassName: "standard", resources: { requests: { storage: "100Gi" } } },
});

const collector = { app: "collector" };
new k8s.apps.v1.Deployment("collector", {
    metadata: meta("collector"),
    spec: {
        replicas: 1,
        selector: { matchLabels: collector },
        template: {
            metadata: { labels: collector },
            spec: {
                serviceAccountName: account.metadata.name,
                containers: [{ name: "collector", image: "collector:2.50.0", args: ["--retention=15d"] }],
                volumes: [
                    { name: "alerts", configMap: { name: alerts.metadata.name } },
                    { name: "samples", persistentVolumeClaim: { claimName: storage.metadata.name } },
                ],
            },
        },
    },
});
new k8s.core.v1.Service("collector-service", { metadata: meta("collector"), spec: { selector: collector, ports: [{ port: 9090 }] } });

// The program and the autoscaler both set the number of replicas.
const dashboards = { app: "dashboards" };
const frontEnd = new k8s.apps.v1.Deployment("dashboards", {
    metadata: meta("dashboards", forced),
    spec: {
        replicas: 1,
        selector: { matchLabels: dashboards },
        template: { metadata: { labels: dashboards }, spec: { containers: [{ name: "dashboards", image: "dashboards:11.0.0" }] } },
    },
});
new k8s.autoscaling.v2.HorizontalPodAutoscaler("dashboards-scaler", {
    metadata: meta("dashboards"),
    spec: {
        scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: frontEnd.metadata.name },
        minReplicas: 3,
        maxReplicas: 8,
    },
});

const agent = { app: "agent" };
new k8s.apps.v1.DaemonSet("agent", {
    metadata: meta("agent"),
    spec: {
        selector: { matchLabels: agent },
        template: {
            metadata: { labels: agent },
            spec: {
                tolerations: [{ key: "dedicated", operator: "Exists" }],
                containers: [{ name: "agent", image: "agent:1.7.0", env: [{ name: "INTERVAL", value: "30s" }] }],
            },
        },
    },
});

new k8s.batch.v1.Job("import-dashboards", {
    metadata: meta(),
    spec: { template: { spec: { restartPolicy: "Never", containers: [{ name: "import", image: "importer:11.0.0" }] } } },
});
