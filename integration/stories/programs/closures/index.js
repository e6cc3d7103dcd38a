// @ts-check
const pulumi = require("@pulumi/pulumi");

/** @typedef {Record<string, any>} Fields */

const library = "1.0";
const started = new Date().toISOString();

new pulumi.dynamic.Resource({
    create: async ({ zone }) => ({ id: require("crypto").randomUUID(), outs: { zone, library } }),
    diff: async (id, olds, news) => {
        const replaces = Object.keys(news).filter((key) => olds[key] !== news[key]);
        return { changes: replaces.length > 0, replaces };
    },
}, "compared", { zone: "north" });

/** @type {(inputs: Fields) => Fields} */
const stamp = ({ zone }) => ({ zone, at: started });
new pulumi.dynamic.Resource({
    create: async (inputs) => ({ id: "stamped", outs: stamp(inputs) }),
    update: async (id, olds, news) => ({ outs: stamp(news) }),
}, "stamped", { zone: "north" });
