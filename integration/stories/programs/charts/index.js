// @ts-check
const k8s = require("@pulumi/kubernetes");
const pulumi = require("@pulumi/pulumi");

const config = new pulumi.Config();

/** @type {pulumi.ResourceTransform} */
const ignoreSecretData = ({ type, props, opts }) =>
    type === "kubernetes:core/v1:Secret" ? { props, opts: { ...opts, ignoreChanges: ["data"] } } : undefined;

/** @type {(name: string, opts: pulumi.ComponentResourceOptions) => void} */
const chart = (name, opts) => {
    const values = { password: config.getSecret(name) };
    new k8s.helm.v4.Chart(name, { chart: "./chart", namespace: "default", values }, opts);
};

chart("ignoring", {});
chart("transformed", {});
chart("pinned-live", {});
chart("pinned-new", {});
