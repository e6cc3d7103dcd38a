// @ts-check
const pulumi = require("@pulumi/pulumi");

/** @type {(host: string) => string} */
const kubeconfigFor = (host) => JSON.stringify({
    "current-context": "c",
    contexts: [{ name: "c", context: { cluster: "c", user: "u" } }],
    clusters: [{ name: "c", cluster: { server: `https://${host}:6443`, "insecure-skip-tls-verify": true } }],
    users: [{ name: "u", user: { token: "made-up-token-admin" } }],
});

/**
 * The kubeconfig of a managed cluster, unknown in a preview that changes the host. Every loopback address leads to the
 * rig's one API server.
 * @type {(host: string) => pulumi.Output<string>}
 */
exports.kubeconfig = (host) => {
    /** @type {pulumi.dynamic.Resource & Record<string, any>} */
    const cluster = new pulumi.dynamic.Resource({
        create: async (news) => ({ id: "cluster", outs: { kubeconfig: kubeconfigFor(news.host) } }),
        update: async (id, olds, news) => ({ outs: { kubeconfig: kubeconfigFor(news.host) } }),
    }, "cluster", { host, kubeconfig: undefined });
    return cluster.kubeconfig;
};
