// @ts-check
const k8s = require("@pulumi/kubernetes");
const kubeconfig = require("./cluster").kubeconfig("127.0.0.1");

/**
 * A ConfigMap with a fixed name, under a provider of its own.
 * @type {(name: string, args: k8s.ProviderArgs, opts: import("@pulumi/pulumi").CustomResourceOptions) => void}
 */
const configMap = (name, args, opts) => {
    const provider = new k8s.Provider(`${name}-provider`, { kubeconfig, ...args });
    new k8s.core.v1.ConfigMap(name, { metadata: { name }, data: { from: "program" } }, { provider, ...opts });
};

// objects
