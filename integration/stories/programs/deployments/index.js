// @ts-check
const k8s = require("@pulumi/kubernetes");

/** @typedef {{ replicas?: number, image?: string, env?: Record<string, string>, force?: boolean }} Settings */

/** @type {(name: string, settings: Settings) => void} */
const deployment = (name, { replicas, image = "web:1", env = {}, force }) => {
    const annotations = { "pulumi.com/skipAwait": "true", ...(force && { "pulumi.com/patchForce": "true" }) };
    const variables = Object.entries({ PORT: "80", ...env }).map(([name, value]) => ({ name, value }));
    new k8s.apps.v1.Deployment(name, {
        metadata: { name, annotations },
        spec: {
            replicas,
            selector: { matchLabels: { name } },
            template: { metadata: { labels: { name } }, spec: { containers: [{ name: "web", image, env: variables }] } },
        },
    });
};

/** @type {Record<string, Settings>} */
const deployments = require("./deployments.json");
for (const [name, settings] of Object.entries(deployments)) deployment(name, settings);
